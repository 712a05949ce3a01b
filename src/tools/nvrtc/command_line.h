#pragma once

#include <string>
#include <vector>

#include "base/action.h"
#include "base/roots.h"

namespace gpukern::nvrtc {

constexpr const char* kLtoOption = "--dlink-time-opt";

// Every option that NVRTC is given for an action: the user's, and ours for the target, the folders and repeatability.
std::vector<std::string> command_line_for(const Action& action, const Roots& roots, const Toolchain& toolchain);

// Whether the user's own options ask for the assembler's report, which is otherwise kept out of the log.
bool asks_for_assembler_report(const Action& action);

}  // namespace gpukern::nvrtc
