// The installed releases of a tool's program.
#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/digest.h"
#include "base/error.h"
#include "base/target.h"

namespace gpukern {

// A release is numbered as the driver numbers it: 12090 is 12.9.
constexpr int kAnyRelease = std::numeric_limits<int>::max();

// These convert between a release's name, such as "12.9", and its number. The first also takes a Toolchain::label().
int release_number(std::string_view name);
std::string release_name(int number);

// One installed release of a tool's program.
struct Toolchain {
  std::string program;  // This is empty for NVRTC, whose results the first release stored by their version alone.
  std::string path;     // Links in it are resolved.
  std::vector<std::string> helpers;  // These are the other files that the program needs in order to run.
  std::string build_id;              // This identifies the file at `path` alone.
  Digest identity;                   // Two toolchains with equal identities give equal outputs.
  int release = 0;
  std::vector<std::string> default_includes;  // A run searches these after the action's own folders.
  std::vector<Arch> archs;                    // It builds these. They ascend, and include those with a suffix.
  bool is_observable = false;                 // gpukern can see which files it reads.
  bool names_own_includes = false;  // The program finds its default includes by itself, so they cannot be hidden.

  std::string version() const { return release_name(release); }

  // Returns what stored results say that they came from.
  std::string label() const { return program.empty() ? version() : program + " " + version(); }

  bool supports(Arch arch) const;
};

// Finds the toolchains of one tool. They live as long as this does. It is safe to call from many threads.
class Toolchains {
 public:
  virtual ~Toolchains() = default;

  // Returns what messages call the program.
  virtual std::string_view name() const = 0;

  // Returns the end of a sentence that speaks of another build of the program, if more than the program may differ.
  virtual std::string_view other_parts() const { return ""; }

  // Returns every toolchain, the preferred one first. Throws a machine error if one that the user named is unusable.
  virtual std::vector<const Toolchain*> all() = 0;

  // Returns the first toolchain that builds `arch` and is no newer than `newest_release`, or null. It searches no
  // further than it must, and throws as all() does.
  virtual const Toolchain* find(Arch arch, int newest_release) = 0;

  // Returns the error that says why no toolchain builds `arch`, and how to get one. That is an input error if no
  // release of the program does, and otherwise a machine error.
  virtual Error cannot_build(Arch arch) = 0;

  // Returns the machine error that says that the program is not installed.
  virtual Error none_found() const = 0;
};

}  // namespace gpukern
