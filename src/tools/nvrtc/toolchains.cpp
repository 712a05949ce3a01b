#include "tools/nvrtc/toolchains.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/codec.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/shared_library.h"
#include "base/strings.h"

namespace gpukern::nvrtc {
namespace {

bool suffix_exists(Arch arch) { return arch.suffix == 0 || arch.number >= (arch.suffix == 'a' ? 90 : 100); }

// One folder may hold several releases, so as much of the version as the file's name tells must match.
std::string find_builtins(const std::string& library) {
  const std::string name = file_name_of(library);
  std::string_view version = name;
  std::string pattern = "libnvrtc-builtins.so";
  if (consume_prefix(version, "libnvrtc.so.")) {
    const std::vector<std::string_view> parts = split(version, ".");
    pattern += parts.size() >= 3 ? fmt::format(".{}.{}", parts[0], parts[1]) : fmt::format(".{}.", parts[0]);
  }
  for (const std::string& path : matching_paths(folder_of(library), pattern + "*")) {
    if (is_regular_file(path)) return path;
  }
  throw Error(ErrorKind::machine,
              fmt::format("{} has no libnvrtc-builtins beside it, and cannot compile without", library),
              "copy libnvrtc-builtins.so.* from the same CUDA release into that folder, or reinstall NVRTC");
}

// Returns the folders of the headers that are installed beside the library, and that of gpukern's standard headers.
std::vector<std::string> find_default_includes(const std::string& library) {
  const std::string prefix = folder_of(folder_of(library));
  std::vector<std::string> folders;
  const auto add = [&](const std::string& folder) {
    if (is_folder(folder)) folders.push_back(folder);
  };
  const bool is_distribution = prefix == "/usr" || prefix == "/usr/lib";
  const std::string include = is_distribution ? "/usr/include" : join_path(prefix, "include");
  add(include + "/cccl");  // First, as most headers are there: each one found later costs a check on every hit.
  // gpukern's headers replace the toolkit's cuda.h, and a distribution puts CUDA's headers among the host's.
  folders.push_back(join_path(kEmbeddedFolder, "include"));
  add(include);
  if (file_name_of(prefix) == "cuda_nvrtc") {  // CUDA 12's wheels each have their own folder.
    for (const char* wheel : {"cuda_cccl", "cuda_runtime", "cuda_nvcc"}) {
      add(fmt::format("{}/{}/include", folder_of(prefix), wheel));
    }
  }
  return folders;
}

}  // namespace

Toolchain examine(const std::string& library) {
  constexpr const char* fix = "reinstall it, or name another NVRTC with --nvrtc";
  Toolchain found{.path = resolved_path(library).value_or(library)};
  found.build_id = build_id_of(found.path, fix);
  found.helpers = {find_builtins(found.path)};
  found.identity = digest_of_fields(found.build_id, build_id_of(found.helpers.front(), fix));
  found.default_includes = find_default_includes(found.path);
  return found;
}

Toolchain with_capabilities(Toolchain toolchain, const Capabilities& capabilities) {
  toolchain.release = 1000 * capabilities.major + 10 * capabilities.minor;
  toolchain.is_observable = capabilities.is_observable;
  for (const int number : capabilities.archs) {
    for (const Arch arch : {Arch{number}, Arch{number, 'a'}, Arch{number, 'f'}}) {
      // Families came with 12.9, as the seed did.
      if (suffix_exists(arch) && (arch.suffix != 'f' || is_repeatable(toolchain))) toolchain.archs.push_back(arch);
    }
  }
  return toolchain;
}

std::string releases_that_build(Arch arch) {
  const auto is_one_of = [&](std::initializer_list<int> numbers) {
    return std::ranges::count(numbers, arch.number) > 0;
  };
  if (!suffix_exists(arch)) return "";
  if (is_one_of({35, 37})) return "11";
  if (is_one_of({50, 52, 53, 60, 61, 62, 70, 72})) return "12.0 to 12.9";
  if (is_one_of({75, 80, 86, 87, 89, 90})) return "12.0 and later";
  if (is_one_of({100, 120})) return arch.suffix == 'f' ? "12.9 and later" : "12.8 and later";
  if (is_one_of({101})) return arch.suffix == 'f' ? "12.9" : "12.8 and 12.9";
  if (is_one_of({103, 121})) return "12.9 and later";
  if (is_one_of({88, 110})) return "13.0 and later";
  if (is_one_of({107})) return "13.4 and later";
  return "";
}

bool lies_in_any(const std::vector<std::string>& folders, const std::string& path) {
  const std::string resolved = resolved_path(path).value_or(path);
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return path_below(resolved_path(folder).value_or(folder), resolved).has_value();
  });
}

Error NvrtcToolchains::cannot_build(Arch arch) {
  std::vector<std::string> versions;
  std::set<Arch> archs;
  for (const Toolchain* toolchain : all()) {
    versions.push_back(toolchain->version());
    for (const Arch built : toolchain->archs) archs.insert({built.number});
  }

  const std::string releases = releases_that_build(arch);
  if (releases.empty()) {
    std::vector<std::string> names;
    std::ranges::transform(archs, std::back_inserter(names), &Arch::name);
    return {ErrorKind::input,
            fmt::format("unknown architecture {}: no NVRTC release is known to build it", arch.name()),
            names.empty() ? "name one such as 80 or 90a" : "this machine builds " + join(names, ", ")};
  }
  if (versions.empty()) return none_found();
  return {ErrorKind::machine,
          fmt::format("NVRTC {} cannot build architecture {}, which needs NVRTC {}", join(versions, " and "),
                      arch.name(), releases),
          releases.ends_with("12.9") ? kHowToGetCuda12 : "install such a release, or name one with --nvrtc"};
}

Error NvrtcToolchains::none_found() const {
  return {ErrorKind::machine, "no usable NVRTC was found",
          "install the CUDA Toolkit or conda-forge's cuda-nvrtc, or name a libnvrtc.so with --nvrtc or GPUKERN_NVRTC"};
}

}  // namespace gpukern::nvrtc
