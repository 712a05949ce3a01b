#include "nvrtc/default_includes.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/embedded.h"
#include "util/files.h"
#include "util/paths.h"

namespace gpukern {

std::vector<std::string> find_default_includes(const std::string& library) {
  const std::string prefix = folder_of(folder_of(library));
  std::vector<std::string> folders;
  const auto add = [&](const std::string& folder) {
    if (is_folder(folder)) folders.push_back(folder);
  };
  const bool is_distribution = prefix == "/usr" || prefix == "/usr/lib";
  const std::string include = is_distribution ? "/usr/include" : join_path(prefix, "include");
  add(include + "/cccl");  // First, as most headers are there: each one found later costs a check on every hit.
  // The stand-ins replace the toolkit's cuda.h, and a distribution puts CUDA's headers among the host's.
  folders.push_back(join_path(kEmbeddedFolder, "include"));
  add(include);
  if (file_name_of(prefix) == "cuda_nvrtc") {  // CUDA 12's wheels each have their own folder.
    for (const char* wheel : {"cuda_cccl", "cuda_runtime", "cuda_nvcc"}) {
      add(fmt::format("{}/{}/include", folder_of(prefix), wheel));
    }
  }
  return folders;
}

bool lies_in_any(const std::vector<std::string>& folders, const std::string& path) {
  const std::string resolved = resolved_path(path).value_or(path);
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return path_below(resolved_path(folder).value_or(folder), resolved).has_value();
  });
}

}  // namespace gpukern
