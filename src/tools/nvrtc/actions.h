// The actions that NVRTC runs, and their keys.
#pragma once

#include <string_view>

#include "base/action.h"
#include "base/digest.h"
#include "base/target.h"
#include "base/tool.h"

namespace gpukern::nvrtc {

// This tool compiles what a command line, a manifest or the library describes. Its options are in the canonical form
// that OptionSet gives.
constexpr std::string_view kCompileTool = "nvrtc";

// This tool does the same, after it has taken out the host code.
constexpr std::string_view kDeviceOnlyTool = "nvrtc-device-only";

// This tool answers a program's own call of NVRTC, and adds nothing that changes the output. See calls/call.h.
constexpr std::string_view kCallTool = "nvrtc-call";

inline bool is_device_only(const Action& action) { return action.tool == kDeviceOnlyTool; }
inline bool is_call(const Action& action) { return action.tool == kCallTool; }

// Only gpukern reads these two options. Each is followed by the label of an include folder (see Roots), and gives that
// folder the place that -isystem or -idirafter has under nvcc. As options they enter the key and every recording.
constexpr std::string_view kSystemFolderOption = "--system-include=";
constexpr std::string_view kLastFolderOption = "--idirafter=";

// This option says that a system folder holds a CUDA toolkit's headers, which may be the compiler's own.
constexpr std::string_view kSystemToolkitOption = "--system-include=toolkit";

// Returns the digest from which each of the action's keys is made. It leaves out the kind of the output.
Digest digest_of_program(const Action& action);

// Returns the key under which the program's output of that kind is cached.
Digest key_for(const Digest& program, OutputKind kind);

// Returns the action's keys. An action for a cubin has the PTX as its by-product.
Keys keys_of(const Action& action);

}  // namespace gpukern::nvrtc
