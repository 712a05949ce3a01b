// The fortified headers would define some of these functions themselves.
#undef _FORTIFY_SOURCE

#include "worker/hooks.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>

namespace gpukern {
namespace {

// A C function has nowhere else to keep its state. The mutex is recursive, as answering may call a hook in turn.
std::recursive_mutex hooks_mutex;
Observer* active_observer = nullptr;

// Calls `hooked` with the observer, which is set aside meanwhile; or `plain` if there is none.
template <typename Hooked, typename Plain>
auto dispatch(Hooked hooked, Plain plain) {
  const std::lock_guard lock(hooks_mutex);
  Observer* const observer = std::exchange(active_observer, nullptr);
  const auto result = observer != nullptr ? hooked(*observer) : plain();
  active_observer = observer;
  return result;
}

template <typename Function>
Function* from_libc(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::FILE* hooked_open(const char* path, const char* mode) {
  const auto plain = [&] { return from_libc<std::FILE*(const char*, const char*)>("fopen")(path, mode); };
  const bool only_reads = mode[0] == 'r' && std::strchr(mode, '+') == nullptr;
  const auto hooked = [&](Observer& observer) {
    if (path == kReferencesFile) return observer.open_references();
    return only_reads ? observer.open(path) : plain();
  };
  return dispatch(hooked, plain);
}

int hooked_status(const char* path, void* result) {
  static_assert(sizeof(struct stat) == sizeof(struct stat64));
  auto* const status = static_cast<struct stat*>(result);
  return dispatch([&](Observer& observer) { return observer.status(path, *status); },
                  [&] { return ::fstatat(AT_FDCWD, path, status, 0); });
}

char* hooked_working_folder(char* buffer, std::size_t size) {
  const auto hooked = [&](Observer& observer) -> char* {
    const std::string& folder = observer.working_folder();
    if (buffer == nullptr) return strdup(folder.c_str());
    if (folder.size() < size) return static_cast<char*>(std::memcpy(buffer, folder.c_str(), folder.size() + 1));
    errno = ERANGE;
    return nullptr;
  };
  return dispatch(hooked, [&] { return from_libc<char*(char*, std::size_t)>("getcwd")(buffer, size); });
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

Hooks::Hooks(Observer& observer) {
  const std::lock_guard lock(hooks_mutex);
  active_observer = &observer;
}

Hooks::~Hooks() {
  const std::lock_guard lock(hooks_mutex);
  active_observer = nullptr;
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
char* getenv(const char* name) noexcept { return gpukern::hooked_variable(name); }

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
