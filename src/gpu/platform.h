// Tells which code a GPU and its driver can run. Nothing here needs a GPU or a driver.
#pragma once

#include <vector>

#include "base/target.h"

namespace gpukern {

struct Platform {
  Arch arch;
  int driver_release = 0;  // This is the newest CUDA release that the driver supports, such as 13000.

  bool can_run(Target target) const;

  // Returns the newest release of NVRTC whose output of this kind the driver can load. A driver loads a cubin from any
  // NVRTC of its major release, but no PTX from one newer than itself.
  int newest_release_for(OutputKind output) const;
};

// Returns whether `a` is preferred to `b`, given that both can run. A cubin comes before PTX, then the newer
// architecture comes first, and then the more specific one.
bool is_better(Target a, Target b);

}  // namespace gpukern
