#include "nvrtc/build_id.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "util/descriptor.h"
#include "util/digest.h"
#include "util/error.h"
#include "util/units.h"

namespace gpukern {
namespace {

bool read_at(const Descriptor& file, std::uint64_t offset, void* bytes, std::size_t count) {
  return ::pread(file.number(), bytes, count, static_cast<off_t>(offset)) == static_cast<ssize_t>(count);
}

std::optional<std::string> find_build_id(std::string_view notes) {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  constexpr std::string_view owner(ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
  Elf64_Nhdr note{};
  while (notes.size() >= sizeof note) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::uint64_t value_offset = sizeof note + padded(note.n_namesz);
    const std::uint64_t size = value_offset + padded(note.n_descsz);
    if (size > notes.size()) break;
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note, note.n_namesz) == owner) {
      return to_hex(notes.substr(value_offset, note.n_descsz));
    }
    notes.remove_prefix(size);
  }
  return std::nullopt;
}

}  // namespace

std::string build_id_of(const std::string& library) {
  const auto unusable = [&](const std::string& reason) {
    return Error(ErrorKind::machine, fmt::format("cannot use {}: {}", library, reason),
                 "reinstall it, or name another NVRTC with --nvrtc");
  };
  const Descriptor file = Descriptor::open(library, O_RDONLY | O_NONBLOCK);
  if (!file) throw unusable(last_system_error());

  Elf64_Ehdr header{};
  const bool is_elf = read_at(file, 0, &header, sizeof header) && std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
  if (!is_elf || header.e_ident[EI_CLASS] != ELFCLASS64) throw unusable("it is not a 64-bit shared library");
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  if (!read_at(file, header.e_phoff, segments.data(), segments.size() * sizeof(Elf64_Phdr))) {
    throw unusable("it is cut short");
  }

  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    std::string notes(std::min<std::uint64_t>(segment.p_filesz, 65536), '\0');
    if (!read_at(file, segment.p_offset, notes.data(), notes.size())) throw unusable("it is cut short");
    if (auto id = find_build_id(notes)) return *id;
  }

  const auto bytes = file.read_all(4 * kGibibyte);
  if (!bytes) throw unusable(last_system_error());
  return Digest::of(*bytes).hex();
}

}  // namespace gpukern
