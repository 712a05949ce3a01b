// Which code a GPU and its driver can run. Nothing here needs either.
#pragma once

#include <vector>

#include "base/target.h"

namespace gpukern {

struct Platform {
  Arch arch;
  int driver_release = 0;  // See release_number().

  bool can_run(Target target) const;

  // A driver loads a cubin from any NVRTC of its major release, but no PTX from one newer than itself.
  int newest_release_for(OutputKind output) const;
};

// Between two targets that run: a cubin before PTX, then the newer architecture, then the more specific.
bool is_better(Target a, Target b);

}  // namespace gpukern
