#include "base/shared_library.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/build_id_note.h"
#include "base/descriptor.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/units.h"

namespace gpukern {
namespace {

bool read_at(const Descriptor& file, std::uint64_t offset, void* bytes, std::size_t count) {
  return ::pread(file.number(), bytes, count, static_cast<off_t>(offset)) == static_cast<ssize_t>(count);
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& path, const std::string& fix, Symbols symbols)
    : path_(path),
      fix_(fix),
      handle_(dlopen(path.c_str(), RTLD_LAZY | RTLD_NODELETE | (symbols == Symbols::global ? RTLD_GLOBAL : RTLD_LOCAL)),
              dlclose) {
  if (!handle_) throw Error(ErrorKind::machine, fmt::format("cannot load {}", dlerror()), fix);
}

void* SharedLibrary::find(const char* name) const { return dlsym(handle_.get(), name); }

void* SharedLibrary::address_of(const char* name) const {
  void* const address = find(name);
  if (address == nullptr) throw Error(ErrorKind::machine, fmt::format("{} has no function {}", path_, name), fix_);
  return address;
}

std::string build_id_of(const std::string& library, const char* fix) {
  const auto unusable = [&](const std::string& reason) {
    return Error(ErrorKind::machine, fmt::format("cannot use {}: {}", library, reason), fix);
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
    if (const std::string_view id = build_id_in(notes); !id.empty()) return to_hex(id);
  }

  const auto bytes = file.read_all(4 * kGibibyte);
  if (!bytes) throw unusable(last_system_error());
  return Digest::of(*bytes).hex();
}

}  // namespace gpukern
