#include "tools/nvcc/installation.h"

#include <unistd.h>

#include <algorithm>

#include "base/codec.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/mapped_file.h"
#include "base/paths.h"
#include "base/strings.h"
#include "tools/cuda/toolchains.h"
#include "tools/cuda/toolkit_search.h"
#include "tools/nvcc/actions.h"

namespace gpukern::nvcc {
namespace {

Digest digest_of_content(const std::string& path, PathKind kind) {
  if (kind == PathKind::file) return Digest::of(MappedFile(path, "compiler").bytes());
  std::vector<std::string> names = matching_paths(path, "*");
  std::ranges::transform(names, names.begin(), file_name_of);
  return digest_of_fields(kind, names);
}

// A compiler cache hands preprocessing to the next program of its name on the PATH.
bool is_compiler(const std::string& path) {
  if (::access(path.c_str(), X_OK) != 0 || !is_regular_file(path)) return false;
  return !is_among(file_name_of(resolved_path(path).value_or(path)), {"ccache", "sccache", "distcc", "icecc"});
}

}  // namespace

Part Part::at(const std::string& path) {
  const RealFileSystem files;
  const PathStatus status = files.status(path);
  return {path, status.stamp, is_old_enough_to_trust(status.stamp, files), digest_of_content(path, status.kind)};
}

bool Part::is_unchanged() {
  const PathStatus status = RealFileSystem().status(path);
  if (status.stamp == stamp && (is_settled || status.kind == PathKind::missing)) return true;
  const Part now = at(path);
  if (now.digest != digest) return false;
  *this = now;
  return true;
}

std::string device_headers_folder() { return join_path(kEmbeddedFolder, "include"); }

Toolchain toolchain_of(const Setup& setup, const Survey& survey) {
  std::vector<Digest> digests{survey.host_macros};
  for (const Part& part : survey.parts) digests.push_back(part.digest);
  Toolchain toolchain{.program = std::string(kCompileTool),
                      .path = setup.nvcc,
                      .helpers = {setup.host_compiler},
                      .build_id = survey.parts.at(0).digest.hex(),
                      .identity = digest_of_fields(digests),
                      .release = survey.release,
                      .default_includes = survey.include_folders,
                      .archs = archs_with_suffixes(survey.archs, survey.release),
                      .is_observable = true,
                      .names_own_includes = true};
  toolchain.default_includes.push_back(device_headers_folder());
  return toolchain;
}

std::optional<std::string> find_host_compiler(const std::string& named, const std::string& nvcc) {
  const std::string wanted =
      named.empty() || (named.starts_with('/') && is_folder(named)) ? join_path(named, "gcc") : named;
  if (contains(wanted, "/")) {
    if (is_compiler(wanted)) return absolute_path(wanted);
    if (!is_regular_file(wanted)) return std::nullopt;
  }
  // nvcc puts its own folder before the PATH, which is how it finds a conda environment's compiler.
  std::vector<std::string> folders = folders_in("PATH");
  folders.insert(folders.begin(), folder_of(nvcc));
  folders.emplace_back("/usr/bin");
  for (const std::string& folder : folders) {
    if (std::string path = join_path(folder, file_name_of(wanted)); is_compiler(path)) return path;
  }
  return std::nullopt;
}

}  // namespace gpukern::nvcc
