#include "util/mapped_file.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <limits>

#include "util/files.h"

namespace gpukern {

MappedFile::MappedFile(const std::string& path, std::string_view role) {
  std::uint64_t size = 0;
  const Descriptor file = open_named_input(path, role, std::numeric_limits<std::uint64_t>::max(), size);
  if (size == 0) return;
  void* const address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (address == MAP_FAILED)
    throw Error(ErrorKind::machine, fmt::format("cannot map the {} {}: {}", role, path, last_system_error()));
  bytes_ = {static_cast<const char*>(address), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace gpukern
