// Finds the build id in the notes of an ELF file. It is all inline, because the interceptor's auditor uses it and links
// nothing else of gpukern.
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace gpukern {

// Returns the bytes of the GNU build id among `notes`, which are the contents of one PT_NOTE segment of an ELF file.
// The result is empty if they hold none.
inline std::string_view build_id_in(std::string_view notes) {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  constexpr std::string_view gnu(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
  Elf64_Nhdr note{};
  while (notes.size() >= sizeof note) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::uint64_t value_offset = sizeof note + padded(note.n_namesz);
    const std::uint64_t size = value_offset + padded(note.n_descsz);
    if (size > notes.size()) break;
    const std::string_view owner(notes.data() + sizeof note, note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && owner == gnu) return {notes.data() + value_offset, note.n_descsz};
    notes.remove_prefix(size);
  }
  return {};
}

}  // namespace gpukern
