// What gpukern knows about a release of NVRTC.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/error.h"
#include "base/target.h"
#include "base/toolchain.h"

namespace gpukern::nvrtc {

constexpr const char* kHowToReinstall = "reinstall NVRTC, or name another with --nvrtc";

// This is the fix on a machine whose NVRTC is too new for an architecture.
constexpr const char* kHowToGetCuda12 =
    "install NVRTC 12.9 beside it (`./dev build` does, where micromamba or conda is present), or name one with --nvrtc";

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

// Returns the releases that are known to build `arch`, as a phrase. It is empty if there are none.
std::string releases_that_build(Arch arch);

// Returns whether `path` leads into one of the `folders`, whatever links either is named by.
bool lies_in_any(const std::vector<std::string>& folders, const std::string& path);

// The base of every set of NVRTC toolchains. It supplies their name and their errors.
class NvrtcToolchains : public Toolchains {
 public:
  std::string_view name() const override { return "NVRTC"; }
  Error cannot_build(Arch arch) override;
  Error none_found() const override;
};

// A set of just one toolchain, which is all that a program sees once it has loaded its NVRTC.
class OneToolchain : public NvrtcToolchains {
 public:
  explicit OneToolchain(const Toolchain& only) : only_(only) {}

  std::vector<const Toolchain*> all() override { return {&only_}; }
  const Toolchain* find(Arch arch, int /*newest_release*/) override { return only_.supports(arch) ? &only_ : nullptr; }

 private:
  const Toolchain& only_;
};

}  // namespace gpukern::nvrtc
