// libgpukern-shim.so, which LD_AUDIT names. The loader shows it each library once that is mapped, and before anything
// is bound to it. If that is an NVRTC, the addresses in its table of symbols are changed, in this process's copy, to
// lead here. So a program gets the NVRTC that it would have got, with the same symbols and versions, however it loads
// it.
//
// An auditor has a C library of its own, which the program's threads and forks know nothing of. So it does next to
// nothing itself, and loads the server beside the program.
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "nvrtc/build_id_note.h"
#include "shim/interception.h"

namespace gpukern {
namespace {

constexpr std::size_t kMostLibraries = 4;

// The loader holds its lock while these change.
std::array<RealLibrary, kMostLibraries> libraries;
std::array<const link_map*, kMostLibraries> owners;
std::array<char, PATH_MAX + NAME_MAX> server_path;

std::atomic<Serve*> server;

void complain(std::string_view text) { std::ignore = ::write(STDERR_FILENO, text.data(), text.size()); }

Word pass_on(const RealLibrary& /*library*/, const RealFunction& function, const Arguments& arguments) {
  return function(arguments);
}

Serve* load_server() {
  void* const handle = dlmopen(LM_ID_BASE, server_path.data(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (void* const address = handle != nullptr ? dlsym(handle, kServeSymbol) : nullptr) {
    return reinterpret_cast<Serve*>(address);
  }
  complain("gpukern: warning: NVRTC is not cached, as libgpukern-shim-server.so cannot be loaded\n");
  return pass_on;
}

[[gnu::noinline]] Word dispatch(std::size_t slot, const Arguments& arguments) {
  if (server == nullptr) server = load_server();
  const RealLibrary& library = libraries[slot / RealLibrary::kMostFunctions];
  return server.load()(library, library.functions[slot % RealLibrary::kMostFunctions], arguments);
}

template <std::size_t Slot, typename... Words>
Word trampoline(Words... words) {
  return dispatch(Slot, {words...});
}

template <std::size_t... Slots>
constexpr std::array<AnyFunction*, sizeof...(Slots)> trampolines(std::index_sequence<Slots...> /*slots*/) {
  return {static_cast<AnyFunction*>(trampoline<Slots>)...};
}

constexpr auto kTrampolines = trampolines(std::make_index_sequence<kMostLibraries * RealLibrary::kMostFunctions>());

template <typename T>
T* at(Word address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): ELF gives addresses as numbers.
}

Word dynamic_value(const link_map& map, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = map.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

// The loader has made these absolute, unless the section is read-only.
template <typename T>
T* dynamic_table(const link_map& map, Elf64_Sxword tag) {
  const Word value = dynamic_value(map, tag);
  return value == 0 ? nullptr : at<T>(value < map.l_addr ? value + map.l_addr : value);
}

// Only the hash tables tell how many symbols there are.
std::span<Elf64_Sym> symbols_of(const link_map& map) {
  auto* const first = dynamic_table<Elf64_Sym>(map, DT_SYMTAB);
  if (const auto* const hash = dynamic_table<const std::uint32_t>(map, DT_HASH)) return {first, hash[1]};
  const auto* const header = dynamic_table<const std::uint32_t>(map, DT_GNU_HASH);
  if (header == nullptr || header[0] == 0) return {};
  const std::span buckets(header + 4 + std::size_t{2} * header[2], header[0]);
  const std::uint32_t* const chains = buckets.data() + buckets.size();
  std::uint32_t last = std::ranges::max(buckets);
  if (last < header[1]) return {};
  while ((chains[last - header[1]] & 1) == 0) ++last;
  return {first, last + std::size_t{1}};
}

std::span<const Elf64_Phdr> segments_of(const link_map& map) {
  const auto* const file = at<const Elf64_Ehdr>(map.l_addr);
  return {at<const Elf64_Phdr>(map.l_addr + file->e_phoff), file->e_phnum};
}

std::string_view mapped_build_id(const link_map& map) {
  for (const Elf64_Phdr& segment : segments_of(map)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view id = build_id_in({at<const char>(map.l_addr + segment.p_vaddr), segment.p_filesz});
    if (!id.empty()) return id;
  }
  return {};
}

int protection_at(const link_map& map, Word address) {
  for (const Elf64_Phdr& segment : segments_of(map)) {
    if (segment.p_type != PT_LOAD || address - map.l_addr - segment.p_vaddr >= segment.p_memsz) continue;
    return PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
           ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  return PROT_READ;
}

// Those that take no program stay as they are, so dladdr on one still finds the real library.
bool is_intercepted(const Elf64_Sym& symbol, std::string_view name) {
  constexpr auto untouched = std::to_array<std::string_view>(
      {"nvrtcVersion", "nvrtcGetErrorString", "nvrtcGetNumSupportedArchs", "nvrtcGetSupportedArchs"});
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
         (name.starts_with("nvrtc") || name.starts_with("__nvrtc")) && std::ranges::count(untouched, name) == 0;
}

// All of its functions or none, since each must know what the others did.
bool intercept(const link_map& map, const char* names) {
  const std::span<Elf64_Sym> symbols = symbols_of(map);
  const auto is_wanted = [&](const Elf64_Sym& symbol) { return is_intercepted(symbol, names + symbol.st_name); };
  const std::size_t count = std::ranges::count_if(symbols, is_wanted);
  if (count == 0) return true;
  const std::size_t index = std::ranges::find(owners, nullptr) - owners.begin();
  if (index == kMostLibraries || count > RealLibrary::kMostFunctions) return false;
  RealLibrary& library = libraries[index];
  if (::realpath(map.l_name, library.path.data()) == nullptr) return false;
  library.build_id = mapped_build_id(map);

  const auto start = reinterpret_cast<Word>(symbols.data());
  const Word page = start - start % getauxval(AT_PAGESZ);
  const std::size_t length = start - page + symbols.size_bytes();
  const int protection = protection_at(map, start);
  if (::mprotect(at<void>(page), length, PROT_READ | PROT_WRITE) != 0) return false;
  library.function_count = 0;
  for (Elf64_Sym& symbol : symbols) {
    if (!is_wanted(symbol)) continue;
    AnyFunction* const stand_in = kTrampolines[index * RealLibrary::kMostFunctions + library.function_count];
    library.functions[library.function_count++] = {names + symbol.st_name,
                                                   at<AnyFunction>(map.l_addr + symbol.st_value)};
    symbol.st_value = reinterpret_cast<Word>(stand_in) - map.l_addr;
  }
  ::mprotect(at<void>(page), length, protection);
  owners[index] = &map;
  return true;
}

void examine(const link_map& map) {
  const auto* const names = dynamic_table<const char>(map, DT_STRTAB);
  if (names == nullptr || !std::string_view(names + dynamic_value(map, DT_SONAME)).starts_with("libnvrtc")) return;
  if (!intercept(map, names))
    complain("gpukern: warning: an NVRTC is not cached, as its calls cannot be intercepted\n");
}

// Now, since the program may change its working folder.
bool find_server() {
  Dl_info self{};
  if (dladdr(&server, &self) == 0 || ::realpath(self.dli_fname, server_path.data()) == nullptr) return false;
  std::memcpy(std::strrchr(server_path.data(), '/') + 1, kServerFile, std::strlen(kServerFile) + 1);
  return true;
}

}  // namespace
}  // namespace gpukern

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

// Only what the interface's first version has is used.
unsigned la_version(unsigned /*version*/) { return gpukern::find_server() ? 1 : 0; }

unsigned la_objopen(link_map* map, Lmid_t /*name_space*/, uintptr_t* /*cookie*/) {
  gpukern::examine(*map);
  return 0;
}

// A cookie starts as the address of the library's map.
unsigned la_objclose(uintptr_t* cookie) {
  std::ranges::replace(gpukern::owners, gpukern::at<const link_map>(*cookie), nullptr);
  return 0;
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
