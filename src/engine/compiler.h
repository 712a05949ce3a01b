#pragma once

#include <vector>

#include "model/compilation.h"
#include "model/request.h"
#include "model/roots.h"
#include "nvrtc/toolchain.h"

namespace gpukern {

// The compilers of this machine. Toolchains live as long as this does. Safe to call from many threads.
class Compiler {
 public:
  virtual ~Compiler() = default;

  // In order of preference. These two throw a machine error if one that the user named cannot be used.
  virtual std::vector<const Toolchain*> toolchains() = 0;

  // The first that builds `arch` and is no newer than that; null if there is none.
  virtual const Toolchain* toolchain_for(Arch arch, int newest_release) = 0;

  virtual Compilation compile(const Request& request, const Roots& roots, const Toolchain& toolchain) = 0;
};

// Why no toolchain builds `arch`, and how to get one: a machine error, or an input error if there is no such thing.
Error cannot_build(Arch arch, Compiler& compiler);

Error no_nvrtc();

// What to do on a machine whose NVRTC is too new for an architecture.
constexpr const char* kHowToGetCuda12 =
    "install NVRTC 12.9 beside it (`./dev build` does, where micromamba or conda is present), or name one with --nvrtc";

}  // namespace gpukern
