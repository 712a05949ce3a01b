// Turns an action into the options that NVRTC is given.
#pragma once

#include <string>
#include <vector>

#include "base/action.h"
#include "base/roots.h"

namespace gpukern::nvrtc {

// This option makes NVRTC give LTO IR.
constexpr const char* kLtoOption = "--dlink-time-opt";

// Returns every option that NVRTC is given for an action: the user's, and those that gpukern adds for the target, the
// folders, the assembler's report and repeatability.
std::vector<std::string> command_line_for(const Action& action, const Roots& roots, const Toolchain& toolchain);

}  // namespace gpukern::nvrtc
