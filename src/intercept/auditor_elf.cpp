#include "intercept/auditor_elf.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "base/build_id_note.h"

namespace gpukern {
namespace {

// The loader has made these addresses absolute, unless the dynamic section is read-only.
Word table_address(const link_map& map, Elf64_Sxword tag) {
  const Elf64_Dyn* const entry = dynamic_entry(map, tag);
  if (entry == nullptr) return 0;
  return entry->d_un.d_ptr < map.l_addr ? entry->d_un.d_ptr + map.l_addr : entry->d_un.d_ptr;
}

// Nearly every library starts at `l_addr`, but one that was linked for a fixed address has nothing there. A table in
// the first page proves that the page is mapped.
bool starts_at_its_base(const link_map& map) {
  const auto is_in_first_page = [&](Elf64_Sxword tag) {
    const Word address = table_address(map, tag);
    return address != 0 && address - map.l_addr < getauxval(AT_PAGESZ);
  };
  return std::ranges::any_of(std::array{DT_GNU_HASH, DT_HASH, DT_SYMTAB}, is_in_first_page) &&
         std::memcmp(at<const char>(map.l_addr), ELFMAG, SELFMAG) == 0;
}

// Copies bytes of the library's file: from its first page in memory if they lie there, which costs no system call.
bool read_file_at(const link_map& map, Word offset, void* bytes, std::size_t size) {
  if (offset + size <= getauxval(AT_PAGESZ) && starts_at_its_base(map)) {
    std::memcpy(bytes, at<const char>(map.l_addr + offset), size);
    return true;
  }
  const int file = ::open(map.l_name, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool is_read = ::pread(file, bytes, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
  ::close(file);
  return is_read;
}

}  // namespace

Elf64_Dyn* dynamic_entry(const link_map& map, Elf64_Sxword tag) {
  for (Elf64_Dyn* entry = map.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry;
  }
  return nullptr;
}

const char* name_at(const link_map& map, Word offset) { return at<const char>(table_address(map, DT_STRTAB) + offset); }

std::string_view soname_of(const link_map& map) {
  const Elf64_Dyn* const entry = dynamic_entry(map, DT_SONAME);
  return entry != nullptr ? name_at(map, entry->d_un.d_val) : "";
}

// Only the hash tables tell how many symbols there are.
std::span<Elf64_Sym> symbols_of(const link_map& map) {
  auto* const first = at<Elf64_Sym>(table_address(map, DT_SYMTAB));
  if (const auto* const hash = at<const std::uint32_t>(table_address(map, DT_HASH))) return {first, hash[1]};
  const auto* const header = at<const std::uint32_t>(table_address(map, DT_GNU_HASH));
  if (header == nullptr || header[0] == 0) return {};
  const std::span buckets(header + 4 + std::size_t{2} * header[2], header[0]);
  const std::uint32_t* const chains = buckets.data() + buckets.size();
  std::uint32_t last = std::ranges::max(buckets);
  if (last < header[1]) return {};
  while ((chains[last - header[1]] & 1) == 0) ++last;
  return {first, last + std::size_t{1}};
}

Segments::Segments(const link_map& map) {
  Elf64_Ehdr header{};
  if (!read_file_at(map, 0, &header, sizeof header)) return;
  const std::size_t count = std::min<std::size_t>(header.e_phnum, segments_.size());
  if (read_file_at(map, header.e_phoff, segments_.data(), count * sizeof(Elf64_Phdr))) count_ = count;
}

std::string_view mapped_build_id(const link_map& map) {
  for (const Elf64_Phdr& segment : Segments(map)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view id = build_id_in({at<const char>(map.l_addr + segment.p_vaddr), segment.p_filesz});
    if (!id.empty()) return id;
  }
  return {};
}

int protection_at(const link_map& map, Word address) {
  for (const Elf64_Phdr& segment : Segments(map)) {
    if (segment.p_type != PT_LOAD || address - map.l_addr - segment.p_vaddr >= segment.p_memsz) continue;
    return PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
           ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  return PROT_READ;
}

}  // namespace gpukern
