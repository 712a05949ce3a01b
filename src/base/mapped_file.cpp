#include "base/mapped_file.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <limits>
#include <memory>

#include "base/files.h"

namespace gpukern {
namespace {

std::int64_t modified_ns(const struct stat& status) { return nanoseconds(status.st_mtim); }

}  // namespace

MappedFile::MappedFile(const std::string& path, std::string_view role) {
  std::uint64_t size = 0;
  Descriptor file = open_named_input(path, role, std::numeric_limits<std::uint64_t>::max(), size);
  if (size == 0) return;
  struct stat status{};
  void* const address = ::fstat(file.number(), &status) == 0
                            ? ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0)
                            : MAP_FAILED;
  if (address == MAP_FAILED)
    throw Error(ErrorKind::machine, fmt::format("cannot map the {} {}: {}", role, path, last_system_error()));
  bytes_ = {static_cast<const char*>(address), size};
  file_ = above_standard_streams(std::move(file));
  device_and_inode_ = {status.st_dev, status.st_ino};
  modified_ns_ = modified_ns(status);
}

bool MappedFile::read_status(struct stat& status) const {
  return ::fstat(file_.number(), &status) == 0 &&
         device_and_inode_ == decltype(device_and_inode_){status.st_dev, status.st_ino};
}

bool MappedFile::is_intact(const std::function<bool()>& has_same_content) const {
  struct stat status{};
  if (!read_status(status)) return true;
  if (std::cmp_not_equal(status.st_size, bytes_.size())) return false;
  if (modified_ns(status) == modified_ns_) return true;
  if (!has_same_content()) return false;
  modified_ns_ = modified_ns(status);
  return true;
}

MappedFile::~MappedFile() {
  // An assignment would close a number that is now the application's.
  if (struct stat status{}; !read_status(status)) std::construct_at(&file_);
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace gpukern
