#pragma once

#include "tools/nvrtc/library.h"
#include "tools/nvrtc/worker/observer.h"

namespace gpukern::nvrtc {

// Compiles a program that holds host code, in three steps: NVRTC preprocesses it, the host code is taken out of the
// result, and NVRTC compiles the rest. Only the first step reads headers. The hooks must lead to `observer`.
Outcome compile_device_only(const Library& nvrtc, const Job& job, Observer& observer);

}  // namespace gpukern::nvrtc
