// The actions that NVRTC runs, and their keys.
#pragma once

#include <string_view>

#include "base/action.h"
#include "base/digest.h"
#include "base/target.h"
#include "base/tool.h"
#include "tools/cuda/keys.h"
#include "tools/cuda/options/folder_marks.h"

namespace gpukern::nvrtc {

// This tool compiles what a command line, a manifest or the library describes. Its options are in the canonical form
// that OptionSet gives.
constexpr std::string_view kCompileTool = "nvrtc";

// This tool answers a program's own call of NVRTC, and adds nothing that changes the output. See calls/call.h.
constexpr std::string_view kCallTool = "nvrtc-call";

inline bool is_call(const Action& action) { return action.tool == kCallTool; }

// This option says that a system folder holds a CUDA toolkit's headers, which may be the compiler's own.
constexpr std::string_view kSystemToolkitOption = "--system-include=toolkit";

// Returns the digest from which each of the action's keys is made. It leaves out the kind of the output.
Digest digest_of_program(const Action& action);

// Returns the action's keys. An action for a cubin has the PTX as its by-product.
Keys keys_of(const Action& action);

}  // namespace gpukern::nvrtc
