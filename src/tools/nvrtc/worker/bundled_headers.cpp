#include "tools/nvrtc/worker/bundled_headers.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/paths.h"
#include "base/roots.h"
#include "base/shared_library.h"
#include "base/strings.h"

namespace gpukern::nvrtc {
namespace {

Error cannot_unpack(std::string_view reason) {
  return {ErrorKind::machine, fmt::format("cannot unpack the headers that NVRTC carries: {}", trim(reason)),
          "make 30 MB of room in /tmp, or install CUDA's headers beside NVRTC"};
}

void remove_folder(const char* folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

std::string folded(const std::filesystem::path& path) { return (path / "").lexically_normal().parent_path(); }

}  // namespace

void FilesWithBundledHeaders::prepare_for(const std::vector<std::string>& command_line) {
  const auto searches_them = [](const std::string& option) { return option.ends_with(kBundledFolder); };
  if (!bundled_.empty() || std::ranges::none_of(command_line, searches_them)) return;

  int (*install)(const char* folder, unsigned flags, const char** log) = nullptr;
  const SharedLibrary nvrtc(library_, "reinstall NVRTC");
  nvrtc.bind(install, "nvrtcInstallBundledHeaders");

  // A worker has no TMPDIR.
  std::string folder = "/tmp/gpukern-headers-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) throw cannot_unpack(last_system_error());
  const std::unique_ptr<const char, void (*)(const char*)> remover(folder.c_str(), remove_folder);
  const char* log = nullptr;
  if (install(folder.c_str(), 0, &log) != 0) throw cannot_unpack(log != nullptr ? log : "NVRTC gave no reason");

  std::map<std::string, PathContent> bundled{{std::string(kBundledFolder), {{PathKind::folder}}}};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    PathContent content = RealFileSystem::read(entry.path());
    // The real inodes will be given to other files. No device has the last number.
    content.status.stamp = {.device = UINT64_MAX, .inode = bundled.size()};
    bundled.emplace(join_path(kBundledFolder, *path_below(folder, entry.path().native())), std::move(content));
  }
  bundled_ = std::move(bundled);
}

PathStatus FilesWithBundledHeaders::status(const std::string& path) const {
  return path_below(kBundledFolder, path) ? read(path).status : RealFileSystem::status(path);
}

PathContent FilesWithBundledHeaders::read(const std::string& path) const {
  if (!path_below(kBundledFolder, path)) return RealFileSystem::read(path);
  const auto found = bundled_.find(folded(path));
  return found != bundled_.end() ? found->second : PathContent{};
}

}  // namespace gpukern::nvrtc
