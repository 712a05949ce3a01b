#include "util/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "util/error.h"

namespace gpukern {

SharedLibrary::SharedLibrary(const std::string& path, const std::string& fix, Symbols symbols)
    : path_(path),
      fix_(fix),
      handle_(dlopen(path.c_str(), RTLD_LAZY | RTLD_NODELETE | (symbols == Symbols::global ? RTLD_GLOBAL : RTLD_LOCAL)),
              dlclose) {
  if (!handle_) throw Error(ErrorKind::machine, fmt::format("cannot load {}", dlerror()), fix);
}

void* SharedLibrary::address_of(const char* name) const {
  void* const address = dlsym(handle_.get(), name);
  if (address == nullptr) throw Error(ErrorKind::machine, fmt::format("{} has no function {}", path_, name), fix_);
  return address;
}

}  // namespace gpukern
