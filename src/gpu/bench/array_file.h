#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/descriptor.h"
#include "expr/scalar.h"

namespace gpukern {

// An array on disk: NumPy's .npy, known by its first bytes, or else raw elements in this machine's byte order.
// It is read a part at a time, so it may be larger than the host's memory.
class ArrayFile {
 public:
  // A raw file needs `type`, and a .npy file must agree with it. Throws an input error.
  ArrayFile(std::string path, std::optional<ScalarType> type);

  ScalarType type() const { return type_; }
  std::uint64_t length() const { return length_; }

  // Whether the elements lie in Fortran's order, and that differs from C's.
  bool is_column_major() const { return is_column_major_; }

  // Fills `elements` from the index `first` on. Safe to call from many threads.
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
