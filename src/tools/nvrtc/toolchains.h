// What gpukern knows about a release of NVRTC.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/target.h"
#include "base/toolchain.h"
#include "tools/cuda/toolchains.h"

namespace gpukern::nvrtc {

constexpr const char* kHowToReinstall = "reinstall NVRTC, or name another with --nvrtc";

constexpr CudaProgram kNvrtc{
    .name = "NVRTC",
    .option = "--nvrtc",
    .how_to_install =
        "install the CUDA Toolkit or conda-forge's cuda-nvrtc, or name a libnvrtc.so with --nvrtc or GPUKERN_NVRTC"};

// What only the loaded library can tell. The cache keeps it as a note for each toolchain's identity.
struct Capabilities {
  int major = 0;
  int minor = 0;
  std::vector<int> archs;
  bool is_observable = false;
  bool springs_clock_trap = false;

  static auto fields(auto& self) {
    return std::tie(self.major, self.minor, self.archs, self.is_observable, self.springs_clock_trap);
  }
};

// Returns what the files of an NVRTC tell without loading it. Its one helper is libnvrtc-builtins. Throws a machine
// error if `library` is not a shared library, or has no builtins beside it.
Toolchain examine(const std::string& library);

// Completes a toolchain from examine() with its release, its architectures and whether it is observable.
Toolchain with_capabilities(Toolchain toolchain, const Capabilities& capabilities);

// Returns whether the toolchain can be made to repeat its output. From 12.9, NVRTC takes a random seed, and has a cache
// of its own that must be turned off. Earlier releases have neither option, and their output depends on what the
// process compiled before.
inline bool is_repeatable(const Toolchain& toolchain) { return toolchain.release >= 12090; }

// Returns whether `path` leads into one of the `folders`, whatever links either is named by.
bool lies_in_any(const std::vector<std::string>& folders, const std::string& path);

}  // namespace gpukern::nvrtc
