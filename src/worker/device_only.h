#pragma once

#include "nvrtc/library.h"
#include "worker/observer.h"

namespace gpukern {

// Compiles a program that holds host code, in three steps: NVRTC preprocesses it, the host code is taken out of the
// result, and NVRTC compiles the rest. Only the first step reads headers. The hooks must lead to `observer`.
Compilation compile_device_only(const NvrtcLibrary& nvrtc, const Job& job, Observer& observer);

}  // namespace gpukern
