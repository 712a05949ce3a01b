// Checks for the faults of gpukern's first release. An output that it stored is served only if none of them can have
// touched it.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "base/action.h"
#include "base/digest.h"
#include "base/outcome.h"
#include "base/roots.h"
#include "base/target.h"
#include "base/toolchain.h"
#include "cache/dependencies/file_system.h"
#include "tools/nvrtc/compiler.h"

namespace gpukern::nvrtc {

// Tells whether the first release may have stored wrong code for an action. It is safe to call from many threads.
class Vetting {
 public:
  Vetting(Compiler& compiler, const FileSystem& files) : compiler_(compiler), files_(files) {}

  // Returns a phrase that says why the code of an outcome may be wrong, or an empty one if it is right. The arguments
  // are those of Tool::vet().
  std::string doubt_about(const Action& action, const Roots& roots, const Toolchain* toolchain, const Outcome& outcome);

 private:
  bool is_from(const Toolchain& toolchain, Target target, const Outcome& outcome);

  Compiler& compiler_;
  const FileSystem& files_;
  std::mutex mutex_;
  std::map<std::pair<Digest, Target>, std::string> signatures_;
};

// The first release took all resource figures from the assembler's report, and some wrongly. This gives a cubin that it
// stored the figures of a fresh compile. Where the cubin does not tell enough, a kernel is left with no figures, and
// the function returns false.
bool correct_resources(Output& output, int nvrtc_release);

}  // namespace gpukern::nvrtc
