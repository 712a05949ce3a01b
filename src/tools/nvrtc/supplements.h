#pragma once

#include <functional>

#include "base/action.h"
#include "base/outcome.h"

namespace gpukern::nvrtc {

// Compiles `action` through `attempt`, and gives it what it turns out to need of the things that nvcc always has:
// 128-bit integers, the headers that nvcc includes by itself, standard headers that agree with the toolkit's, and
// libraries such as Thrust that hold host code.
//
// The first attempt is the action as it is, so a program that plain NVRTC compiles keeps plain NVRTC's result. Another
// follows only if the last showed a need that has not been met. The result is the last attempt's, with the dependencies
// of all, since each decided what the next was given.
Outcome compile_with_supplements(const Action& action, const Toolchain& toolchain,
                                 const std::function<Outcome(const Action&)>& attempt);

}  // namespace gpukern::nvrtc
