#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/descriptor.h"
#include "expr/scalar.h"

namespace gpukern {

// Reads an array from a file. The file is in NumPy's .npy format, which its first bytes tell, or else holds raw
// elements in this machine's byte order. It is read a part at a time, so it may be larger than the host's memory.
class ArrayFile {
 public:
  // A raw file needs `type`, and a .npy file must agree with it if it is given. Throws an input error if that is not
  // so, or if the file is unreadable or damaged.
  ArrayFile(std::string path, std::optional<ScalarType> type);

  ScalarType type() const { return type_; }
  std::uint64_t length() const { return length_; }

  // Returns whether the elements lie in Fortran's order. It is false for a shape in which that equals C's order.
  bool is_column_major() const { return is_column_major_; }

  // Fills `elements` with those of the array from the index `first` on. It is safe to call from many threads.
  void read(std::uint64_t first, std::span<std::byte> elements) const;

 private:
  void open_npy(std::uint64_t file_bytes, std::optional<ScalarType> wanted);
  void open_raw(std::uint64_t file_bytes, std::optional<ScalarType> wanted);
  void read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const;

  std::string path_;
  Descriptor file_;
  ScalarType type_ = ScalarType::f32;
  std::uint64_t length_ = 0;
  std::uint64_t data_offset_ = 0;
  bool is_big_endian_ = false;
  bool is_column_major_ = false;
};

}  // namespace gpukern
