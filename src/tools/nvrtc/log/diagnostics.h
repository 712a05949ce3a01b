#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "base/roots.h"
#include "base/tool.h"

namespace gpukern::nvrtc {

// Cuts NVRTC's log into its messages, and puts the user's own files and lines in place of those that NVRTC names.
std::vector<Diagnostic> read_diagnostics(std::string_view log, const Action& action, const Roots& roots);

}  // namespace gpukern::nvrtc
