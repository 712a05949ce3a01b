// The fortified headers would define some of these functions themselves.
#undef _FORTIFY_SOURCE

#include "exec/worker/hooks.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <mutex>
#include <utility>

namespace gpukern {
namespace {

// A C function has nowhere else to keep its state. The mutex is recursive, as answering may call a hook in turn.
std::recursive_mutex hooks_mutex;
FileCalls* active_calls = nullptr;

// Calls `hooked` with the active FileCalls, which is set aside meanwhile, or calls `plain` if there is none.
template <typename Hooked, typename Plain>
auto dispatch(Hooked hooked, Plain plain) {
  const std::lock_guard lock(hooks_mutex);
  FileCalls* const calls = std::exchange(active_calls, nullptr);
  const auto result = calls != nullptr ? hooked(*calls) : plain();
  active_calls = calls;
  return result;
}

template <typename Function>
Function* from_libc(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::FILE* hooked_open(const char* path, const char* mode) {
  const auto plain = [&] { return from_libc<std::FILE*(const char*, const char*)>("fopen")(path, mode); };
  const bool only_reads = mode[0] == 'r' && std::strchr(mode, '+') == nullptr;
  const auto hooked = [&](FileCalls& calls) {
    if (only_reads) return calls.open_to_read(path);
    std::FILE* const stream = calls.open_to_write(path);
    return stream != nullptr ? stream : plain();
  };
  return dispatch(hooked, plain);
}

int hooked_status(const char* path, void* result) {
  static_assert(sizeof(struct stat) == sizeof(struct stat64));
  auto* const status = static_cast<struct stat*>(result);
  return dispatch([&](FileCalls& calls) { return calls.status(path, *status); },
                  [&] { return ::fstatat(AT_FDCWD, path, status, 0); });
}

char* hooked_working_folder(char* buffer, std::size_t size) {
  const auto hooked = [&](FileCalls& calls) -> char* {
    const std::string& folder = calls.working_folder();
    if (buffer == nullptr) return strdup(folder.c_str());
    if (folder.size() < size) return static_cast<char*>(std::memcpy(buffer, folder.c_str(), folder.size() + 1));
    errno = ERANGE;
    return nullptr;
  };
  return dispatch(hooked, [&] { return from_libc<char*(char*, std::size_t)>("getcwd")(buffer, size); });
}

char* hooked_time_text(const std::time_t* time) {
  const auto plain = [&] { return from_libc<char*(const std::time_t*)>("ctime")(time); };
  const auto hooked = [&](FileCalls& calls) {
    const char* const text = calls.time_text();
    if (text == nullptr) return plain();
    // The program may write into what it gets.
    static std::string copy;
    return copy.assign(text).data();
  };
  return dispatch(hooked, plain);
}

// A library may ask for a variable while it is being loaded, before this file's globals are made.
std::set<std::string>& variables() {
  static auto* const names = new std::set<std::string>;
  return *names;
}

char* hooked_variable(const char* name) {
  const std::lock_guard lock(hooks_mutex);
  variables().emplace(name);
  return ::secure_getenv(name);
}

}  // namespace

Hooks::Hooks(FileCalls& calls) {
  const std::lock_guard lock(hooks_mutex);
  active_calls = &calls;
}

Hooks::~Hooks() {
  const std::lock_guard lock(hooks_mutex);
  active_calls = nullptr;
}

std::set<std::string> variables_asked_for() {
  const std::lock_guard lock(hooks_mutex);
  return variables();
}

}  // namespace gpukern

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

std::FILE* fopen(const char* path, const char* mode) { return gpukern::hooked_open(path, mode); }
std::FILE* fopen64(const char* path, const char* mode) { return gpukern::hooked_open(path, mode); }

// A library built for a C library older than glibc 2.33 calls the second pair.
int stat(const char* path, struct stat* status) noexcept { return gpukern::hooked_status(path, status); }
int stat64(const char* path, struct stat64* status) noexcept { return gpukern::hooked_status(path, status); }
int __xstat(int /*version*/, const char* path, struct stat* status) { return gpukern::hooked_status(path, status); }
int __xstat64(int /*version*/, const char* path, struct stat64* status) { return gpukern::hooked_status(path, status); }

char* getcwd(char* buffer, std::size_t size) noexcept { return gpukern::hooked_working_folder(buffer, size); }
char* ctime(const std::time_t* time) noexcept { return gpukern::hooked_time_text(time); }
char* getenv(const char* name) noexcept { return gpukern::hooked_variable(name); }

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
