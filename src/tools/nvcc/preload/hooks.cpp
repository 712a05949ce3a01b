// libgpukern-nvcc.so replaces the C functions through which nvcc and its parts look at files. See protocol.h.

// The fortified headers would define some of these functions themselves.
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "tools/nvcc/preload/protocol.h"

namespace gpukern::nvcc {
namespace {

// A C function has nowhere else to keep its state.
sockaddr_un worker{};
std::atomic<Stage> stage = Stage::other;
bool is_front_end = false;
int missing_log = -1;
int read_log = -1;

int open_log(const char* path) {
  return static_cast<int>(::syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC));
}

// The C library hands a constructor the program's arguments.
[[gnu::constructor]] void start(int argc, char** argv) {
  if (const char* const log = std::getenv(kReadLogVariable)) read_log = open_log(log);
  const char* const socket = std::getenv(kSocketVariable);
  if (socket == nullptr) return;
  worker.sun_family = AF_UNIX;
  std::strncpy(worker.sun_path, socket, sizeof worker.sun_path - 1);
  is_front_end = std::strcmp(program_invocation_short_name, "cicc") == 0;
  for (int i = 1; i < argc; ++i) {
    if (std::strcmp(argv[i], "-E") == 0) stage = Stage::preparing;
  }
}

// To go on would be to use a file, or its absence, that nothing tracks.
[[noreturn]] void give_up() {
  std::perror("error: cannot tell gpukern about a file");
  ::_exit(EXIT_FAILURE);
}

void append_to(int log, const char* path) {
  const std::size_t size = std::strlen(path) + 1;
  if (::write(log, path, size) != static_cast<ssize_t>(size)) give_up();
}

// nvcc's own files lie below /proc/self/cwd. A header may lie anywhere else, and a whole checkout in /dev/shm.
bool is_programs_own(const char* path) {
  const auto starts_with = [&](const char* start) { return std::strncmp(path, start, std::strlen(start)) == 0; };
  if (stage == Stage::reading) return starts_with("/proc/self/cwd");
  return starts_with("/proc/") || (starts_with("/dev/") && !starts_with("/dev/shm"));
}

// Returns true if the header is missing, and that is now in the log.
bool logs_as_missing(const char* path) {
  if (missing_log < 0 || path[0] != '/') return false;
  std::array<char, PATH_MAX + 32> linked;
  const char* real = path;
  if (std::strncmp(path, "/.gpukern/", 10) == 0) {
    // The rest is as in Roots::hidden_name().
    std::array<char, 12> folder{};
    int prefix = 0;
    if (std::sscanf(path, "/.gpukern/I%11[0-9]/_/_/_/_/_/_/_/%n", folder.data(), &prefix) != 1 || prefix == 0)
      return false;
    std::snprintf(linked.data(), linked.size(), "/proc/self/cwd/I%s/%s", folder.data(), path + prefix);
    real = linked.data();
  }
  if (::syscall(SYS_faccessat, AT_FDCWD, real, F_OK) == 0 || errno != ENOENT) return false;
  append_to(missing_log, path);
  return true;
}

// One question to the worker, with its answer. Each has a connection of its own, so threads and forks need no care.
class Question {
 public:
  Question(Asked asked, const char* path, int folder = AT_FDCWD) : path_(path) {
    if ((folder != AT_FDCWD && path[0] != '/') || is_programs_own(path)) return;
    if (asked == Asked::content && read_log >= 0) append_to(read_log, path);
    if (worker.sun_family == 0) return;
    const std::size_t length = std::strlen(path);
    if (length >= PATH_MAX) return;

    if (logs_as_missing(path)) {
      verdict_ = Verdict::missing;
      packet_[1] = '\0';
      return;
    }

    packet_[0] = static_cast<char>(asked);
    packet_[1] = static_cast<char>(stage.load());
    std::memcpy(&packet_[2], path, length);
    exchange(length + 2);
    if (verdict_ != Verdict::program || stage != Stage::preparing) return;
    stage = Stage::reading;
    missing_log = open_log(kMissingLog);
  }

  bool is_replaced() const { return verdict_ == Verdict::replaced || verdict_ == Verdict::program; }

  // Returns the path to use. For a missing file it is empty, at which every call fails with ENOENT.
  const char* path() const { return verdict_ == Verdict::unchanged ? path_ : &packet_[1]; }

 private:
  void exchange(std::size_t size) {
    const int saved_errno = errno;
    const int connection = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    const auto* const address = reinterpret_cast<const sockaddr*>(&worker);
    const bool is_sent = TEMP_FAILURE_RETRY(::connect(connection, address, sizeof worker)) == 0 &&
                         TEMP_FAILURE_RETRY(::send(connection, packet_.data(), size, MSG_NOSIGNAL)) > 0;
    const ssize_t received =
        is_sent ? TEMP_FAILURE_RETRY(::recv(connection, packet_.data(), packet_.size() - 1, 0)) : -1;
    if (received <= 0) give_up();
    ::close(connection);
    packet_[received] = '\0';
    verdict_ = static_cast<Verdict>(packet_[0]);
    errno = saved_errno;
  }

  const char* path_;
  Verdict verdict_ = Verdict::unchanged;
  std::array<char, PATH_MAX + 2> packet_;
};

template <typename Function>
Function* from_libc(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int hooked_open(int folder, const char* path, int flags, std::va_list arguments) {
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
  if ((flags & O_ACCMODE) != O_RDONLY) return static_cast<int>(::syscall(SYS_openat, folder, path, flags, mode));
  return static_cast<int>(::syscall(SYS_openat, folder, Question(Asked::content, path, folder).path(), flags, mode));
}

std::FILE* hooked_stream(const char* path, const char* mode) {
  const auto plain = from_libc<std::FILE*(const char*, const char*)>("fopen");
  return mode[0] == 'r' ? plain(Question(Asked::content, path).path(), mode) : plain(path, mode);
}

int hooked_status(int folder, const char* path, void* status, int flags) {
  return static_cast<int>(
      ::syscall(SYS_newfstatat, folder, Question(Asked::status, path, folder).path(), status, flags));
}

// Gives `text` as getcwd and realpath do, in new memory if there is no buffer.
char* copied(const char* text, char* buffer, std::size_t size) {
  if (buffer == nullptr) return ::strdup(text);
  if (const std::size_t length = std::strlen(text); length < size)
    return static_cast<char*>(std::memcpy(buffer, text, length + 1));
  errno = ERANGE;
  return nullptr;
}

// gcc would resolve a system header's links, and open it by a name whose way there nothing tracks.
char* hooked_real_path(const char* path, char* buffer) {
  if (stage == Stage::reading) {
    errno = ENOENT;
    return nullptr;
  }
  const Question question(Asked::real_path, path);
  if (question.is_replaced()) return copied(question.path(), buffer, PATH_MAX);
  char* const resolved = ::canonicalize_file_name(question.path());
  if (resolved == nullptr || buffer == nullptr) return resolved;
  copied(resolved, buffer, PATH_MAX);
  std::free(resolved);
  return buffer;
}

char* hooked_working_folder(char* buffer, std::size_t size) {
  const Question question(Asked::working_folder, "");
  return question.is_replaced() ? copied(question.path(), buffer, size)
                                : from_libc<char*(char*, std::size_t)>("getcwd")(buffer, size);
}

// A preprocessor asks for the local time only in order to expand a macro.
std::tm* hooked_local_time(const std::time_t* time, std::tm* result) {
  if (stage == Stage::reading) Question(Asked::clock, "").is_replaced();
  return from_libc<std::tm*(const std::time_t*, std::tm*)>("localtime_r")(time, result);
}

}  // namespace
}  // namespace gpukern::nvcc

using gpukern::nvcc::Asked;
using gpukern::nvcc::hooked_status;
using gpukern::nvcc::Question;

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

int openat(int folder, const char* path, int flags, ...) {
  std::va_list arguments;
  va_start(arguments, flags);
  const int file = gpukern::nvcc::hooked_open(folder, path, flags, arguments);
  va_end(arguments);
  return file;
}

int open(const char* path, int flags, ...) {
  std::va_list arguments;
  va_start(arguments, flags);
  const int file = gpukern::nvcc::hooked_open(AT_FDCWD, path, flags, arguments);
  va_end(arguments);
  return file;
}

[[gnu::alias("open")]] int open64(const char* path, int flags, ...);
[[gnu::alias("openat")]] int openat64(int folder, const char* path, int flags, ...);

// A fortified program calls these two.
int __open_2(const char* path, int flags) { return open(path, flags); }
int __open64_2(const char* path, int flags) { return open(path, flags); }

std::FILE* fopen(const char* path, const char* mode) { return gpukern::nvcc::hooked_stream(path, mode); }
std::FILE* fopen64(const char* path, const char* mode) { return gpukern::nvcc::hooked_stream(path, mode); }

int stat(const char* path, struct stat* status) noexcept { return hooked_status(AT_FDCWD, path, status, 0); }
int stat64(const char* path, struct stat64* status) noexcept { return hooked_status(AT_FDCWD, path, status, 0); }
int lstat(const char* path, struct stat* status) noexcept {
  return hooked_status(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
int lstat64(const char* path, struct stat64* status) noexcept {
  return hooked_status(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
int fstatat(int folder, const char* path, struct stat* status, int flags) noexcept {
  return hooked_status(folder, path, status, flags);
}

// A program built for a C library older than glibc 2.33 calls these in place of those above.
int __xstat(int /*version*/, const char* path, struct stat* status) { return stat(path, status); }
int __xstat64(int /*version*/, const char* path, struct stat64* status) { return stat64(path, status); }
int __lxstat(int /*version*/, const char* path, struct stat* status) { return lstat(path, status); }
int __lxstat64(int /*version*/, const char* path, struct stat64* status) { return lstat64(path, status); }

int access(const char* path, int mode) noexcept {
  return static_cast<int>(::syscall(SYS_faccessat, AT_FDCWD, Question(Asked::status, path).path(), mode));
}

char* realpath(const char* path, char* buffer) noexcept { return gpukern::nvcc::hooked_real_path(path, buffer); }
char* __realpath_chk(const char* path, char* buffer, std::size_t /*size*/) { return realpath(path, buffer); }
char* getcwd(char* buffer, std::size_t size) noexcept { return gpukern::nvcc::hooked_working_folder(buffer, size); }

std::tm* localtime_r(const std::time_t* time, std::tm* result) noexcept {
  return gpukern::nvcc::hooked_local_time(time, result);
}

std::tm* localtime(const std::time_t* time) noexcept {
  static std::tm result;
  return localtime_r(time, &result);
}

// The front end puts its process id into internal symbols, if the program defines no external one to hash instead.
pid_t getpid() noexcept { return gpukern::nvcc::is_front_end ? 1 : static_cast<pid_t>(::syscall(SYS_getpid)); }

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
