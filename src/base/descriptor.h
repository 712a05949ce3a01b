#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace gpukern {

// Owns a file descriptor. An operation that fails leaves its reason in errno.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  // Opens a file as open(2) does. The descriptor is closed on exec, and a new file's permissions follow the umask.
  static Descriptor open(const std::string& path, int flags);

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

  // Reads to the end, or stops after the first byte past `limit`. Returns nothing if a read fails. `expected` only
  // sizes the buffer.
  std::optional<std::string> read_all(std::uint64_t limit, std::uint64_t expected = 0) const;
  bool write_all(std::string_view bytes) const;

  // Returns false if closing fails. A network file system may report a failed write only here.
  bool close();

 private:
  int number_;
};

// Returns the descriptor under a number above 2. A program that has closed its standard streams expects to get their
// numbers back.
Descriptor above_standard_streams(Descriptor low);

// Returns the system's description of errno.
std::string last_system_error();

}  // namespace gpukern
