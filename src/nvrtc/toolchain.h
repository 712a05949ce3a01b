#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "model/target.h"
#include "util/digest.h"

namespace gpukern {

// What the files of an NVRTC tell without loading it.
struct Installation {
  std::string library;   // With links resolved.
  std::string builtins;  // The libnvrtc-builtins beside it.
  std::string build_id;  // Of the library.
  Digest identity;       // Of both libraries.

  // What a compile searches after the -I folders: this release's own headers, and the stand-in standard headers.
  std::vector<std::string> default_includes;

  // Throws a machine error if `library` is not a shared library, or has no builtins.
  static Installation examine(const std::string& library);
};

// What only the loaded library can tell. It is remembered for each identity.
struct Capabilities {
  int major = 0;
  int minor = 0;
  std::vector<int> archs;
  bool observable = false;  // A worker sees the files that it reads.

  static auto fields(auto& self) { return std::tie(self.major, self.minor, self.archs, self.observable); }
};

struct Toolchain {
  Installation installation;
  Capabilities capabilities;

  std::string version() const;
  bool supports(Arch arch) const;

  // From 12.9, NVRTC takes a random seed, and has a cache of its own that must be turned off. Earlier releases have
  // neither option, and their output depends on what the process compiled before.
  bool is_repeatable() const;
};

// The NVRTC releases known to build `arch`, as a phrase; empty if there are none.
std::string releases_that_build(Arch arch);

}  // namespace gpukern
