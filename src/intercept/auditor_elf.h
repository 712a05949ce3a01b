// Reads the ELF structures of a library that the loader has mapped. All of this works before the library is relocated.
#pragma once

#include <link.h>

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "intercept/interception.h"

namespace gpukern {

template <typename T>
T* at(Word address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): ELF gives addresses as numbers.
}

// Returns the entry of the dynamic section with this tag, or null if there is none.
Elf64_Dyn* dynamic_entry(const link_map& map, Elf64_Sxword tag);

// Returns the name at `offset` in the library's table of names, such as a symbol's.
const char* name_at(const link_map& map, Word offset);

// Returns the library's soname, or an empty one if it has none.
std::string_view soname_of(const link_map& map);

// Returns the library's dynamic symbols, where they are mapped. The span is empty if no hash table tells their number.
std::span<Elf64_Sym> symbols_of(const link_map& map);

// A copy of a library's program headers. It is empty if they cannot be read.
class Segments {
 public:
  explicit Segments(const link_map& map);

  const Elf64_Phdr* begin() const { return segments_.data(); }
  const Elf64_Phdr* end() const { return segments_.data() + count_; }

 private:
  std::array<Elf64_Phdr, 32> segments_{};
  std::size_t count_ = 0;
};

// Returns the bytes of the library's GNU build id, where they are mapped. The view is empty if it has none.
std::string_view mapped_build_id(const link_map& map);

// Returns the PROT_ flags with which `address` was mapped.
int protection_at(const link_map& map, Word address);

}  // namespace gpukern
