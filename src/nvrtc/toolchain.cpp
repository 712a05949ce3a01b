#include "nvrtc/toolchain.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "nvrtc/build_id.h"
#include "nvrtc/default_includes.h"
#include "util/codec.h"
#include "util/files.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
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

}  // namespace

Installation Installation::examine(const std::string& library) {
  Installation found;
  found.library = resolved_path(library).value_or(library);
  found.build_id = build_id_of(found.library);
  found.builtins = find_builtins(found.library);
  found.identity = digest_of_fields(found.build_id, build_id_of(found.builtins));
  found.default_includes = find_default_includes(found.library);
  return found;
}

std::string Toolchain::version() const { return fmt::format("{}.{}", capabilities.major, capabilities.minor); }

bool Toolchain::supports(Arch arch) const {
  if (!suffix_exists(arch) || (arch.suffix == 'f' && !is_repeatable())) return false;  // Both came with 12.9.
  return std::ranges::count(capabilities.archs, arch.number) > 0;
}

bool Toolchain::is_repeatable() const { return std::pair(capabilities.major, capabilities.minor) >= std::pair(12, 9); }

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

}  // namespace gpukern
