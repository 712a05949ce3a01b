#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/descriptor.h"

namespace gpukern {

// A file that the user named, mapped for reading. It holds one descriptor, and outlives the file's name.
class MappedFile {
 public:
  // Throws as read_input does.
  MappedFile(const std::string& path, std::string_view role);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

  // Returns whether bytes() can still be read, and is unchanged. That ends when someone writes into the file, as cp
  // does. If only the file's time has changed, `has_same_content` decides. It is safe to call from many threads.
  bool is_intact(const std::function<bool()>& has_same_content) const;

 private:
  // Returns false if the application has closed the descriptor, as a daemon closes all of its own.
  bool read_status(struct stat& status) const;

  std::string_view bytes_;
  Descriptor file_;
  std::pair<std::uint64_t, std::uint64_t> device_and_inode_;
  mutable std::atomic<std::int64_t> modified_ns_ = 0;
};

}  // namespace gpukern
