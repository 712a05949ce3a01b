#pragma once

#include <string>
#include <string_view>

namespace gpukern {

// A file that the user named, mapped for reading. It holds no descriptor, and outlives the file's name.
class MappedFile {
 public:
  // Throws as read_input does.
  MappedFile(const std::string& path, std::string_view role);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace gpukern
