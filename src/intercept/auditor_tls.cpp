#include "intercept/auditor_tls.h"

#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "intercept/auditor_elf.h"

namespace gpukern {
namespace {

constexpr const char* kTunables = "GLIBC_TUNABLES";

// The setting for the reserve, and glibc's own value for it.
constexpr const char* kReserveTunable = "glibc.rtld.optional_static_tls=";
constexpr std::size_t kDefaultReserve = 512;

// What a restart adds to the variable follows this. The loader passes over a tunable that it does not know.
constexpr const char* kRestartMark = "gpukern.restarted=1:";

// The bytes of a library's thread-local storage that may have to be static, with room to align them.
std::size_t static_bytes_of(const link_map& map) {
  // The loader has allowed for the program itself, which has no name, and for the C library.
  if (*map.l_name == '\0' || soname_of(map) == "libc.so.6") return 0;
  const Segments segments(map);
  const Elf64_Phdr* const block = std::ranges::find(segments, Elf64_Word{PT_TLS}, &Elf64_Phdr::p_type);
  if (block == segments.end()) return 0;

  // Another module may reach an exported variable as a static one. A small block is not worth the search for one.
  const auto is_exported = [](const Elf64_Sym& symbol) {
    return ELF64_ST_TYPE(symbol.st_info) == STT_TLS && symbol.st_shndx != SHN_UNDEF;
  };
  const Elf64_Dyn* const flags = dynamic_entry(map, DT_FLAGS);
  const bool may_be_static = (flags != nullptr && (flags->d_un.d_val & DF_STATIC_TLS) != 0) || block->p_memsz <= 64 ||
                             std::ranges::any_of(symbols_of(map), is_exported);
  return may_be_static ? block->p_memsz + block->p_align : 0;
}

// Returns the words with which the kernel started this process, which for a script begin with its interpreter. Returns
// null if /proc does not tell. The auditor links no C++ library, so this uses malloc, and the caller is about to exec.
char** original_arguments() {
  std::FILE* const file = std::fopen("/proc/self/cmdline", "re");
  if (file == nullptr) return nullptr;
  char** words = nullptr;
  for (std::size_t count = 0;; ++count) {
    // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage): nothing here is freed.
    words = static_cast<char**>(std::realloc(static_cast<void*>(words), (count + 1) * sizeof(char*)));
    if (words == nullptr) break;
    words[count] = nullptr;
    if (std::size_t size = 0; ::getdelim(&words[count], &size, '\0', file) > 0) continue;
    words[count] = nullptr;
    break;
  }
  std::fclose(file);
  return words;
}

// A path of the running program. The one by which it was started is best, since a process is named after that path.
const char* own_path(const char* first_argument) {
  constexpr const char* self = "/proc/self/exe";
  struct stat running{};
  ::stat(self, &running);
  for (const char* const path : {at<const char>(getauxval(AT_EXECFN)), first_argument}) {
    struct stat named{};
    const bool exists = path != nullptr && ::stat(path, &named) == 0;
    if (exists && named.st_dev == running.st_dev && named.st_ino == running.st_ino) return path;
  }
  return self;
}

// The last value in the variable counts.
std::size_t reserved_bytes() {
  std::size_t bytes = kDefaultReserve;
  for (char* rest = std::getenv(kTunables);
       rest != nullptr && (rest = std::strstr(rest, kReserveTunable)) != nullptr;) {
    bytes = std::strtoul(rest + std::strlen(kReserveTunable), &rest, /*base=*/0);
  }
  return bytes;
}

// If this fails, the loader goes on, and says so itself if the libraries do not fit.
void restart_with(std::size_t reserve) {
  const char* const inherited = std::getenv(kTunables);
  const bool has_others = inherited != nullptr && *inherited != '\0';
  char* tunables = nullptr;
  const bool is_formatted = ::asprintf(&tunables, "%s%s%s%s%zu", has_others ? inherited : "", has_others ? ":" : "",
                                       kRestartMark, kReserveTunable, reserve) >= 0;
  char** const arguments = original_arguments();
  if (is_formatted && arguments != nullptr && ::setenv(kTunables, tunables, /*replace=*/1) == 0) {
    ::execv(own_path(arguments[0]), arguments);
  }
}

}  // namespace

void make_room_for_static_tls(const link_map& map, std::size_t& total_bytes) {
  const std::size_t bytes = static_bytes_of(map);
  total_bytes += bytes;
  // dlopen keeps as much as it has with no auditor. A set-user-ID program would lose the setting, and restart for ever.
  if (bytes == 0 || total_bytes + kDefaultReserve <= reserved_bytes() || getauxval(AT_SECURE) != 0) return;
  // With some to spare, the small libraries that follow need no restart each.
  restart_with(total_bytes + 2 * kDefaultReserve);
}

void hide_restart() {
  char* const tunables = std::getenv(kTunables);
  char* const mark = tunables != nullptr ? std::strstr(tunables, kRestartMark) : nullptr;
  if (mark != nullptr) *(mark == tunables ? mark : mark - 1) = '\0';
}

}  // namespace gpukern
