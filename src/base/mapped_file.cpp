#include "base/mapped_file.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <filesystem>
#include <limits>

#include "base/files.h"
#include "base/paths.h"

namespace gpukern {
namespace {

std::int64_t modified_ns(const struct stat& status) { return nanoseconds(status.st_mtim); }

}  // namespace

MappedFile::MappedFile(const std::string& path, std::string_view role) {
  std::uint64_t size = 0;
  const Descriptor file = open_named_input(path, role, std::numeric_limits<std::uint64_t>::max(), size);
  if (size == 0) return;
  struct stat status{};
  void* const address = ::fstat(file.number(), &status) == 0
                            ? ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0)
                            : MAP_FAILED;
  if (address == MAP_FAILED)
    throw Error(ErrorKind::machine, fmt::format("cannot map the {} {}: {}", role, path, last_system_error()));
  bytes_ = {static_cast<const char*>(address), size};
  // The kernel knows the real path of an open file, which is quicker than following each link on the way to it.
  std::error_code error;
  path_ = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", file.number()), error);
  // A file with no name, such as one in memory, can be reached only by the caller's path.
  if (error || status.st_nlink == 0) path_ = absolute_path(path);
  device_and_inode_ = {status.st_dev, status.st_ino};
  modified_ns_ = modified_ns(status);
}

bool MappedFile::is_intact(const std::function<bool()>& has_same_content) const {
  struct stat status{};
  // Once the name is gone or leads to another file, nothing is written into ours through it.
  if (::stat(path_.c_str(), &status) != 0 ||
      device_and_inode_ != decltype(device_and_inode_){status.st_dev, status.st_ino})
    return true;
  if (std::cmp_not_equal(status.st_size, bytes_.size())) return false;
  if (modified_ns(status) == modified_ns_) return true;
  if (!has_same_content()) return false;
  modified_ns_ = modified_ns(status);
  return true;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace gpukern
