// The actions that NVRTC runs, and their keys.
#pragma once

#include <string_view>

#include "base/action.h"
#include "base/digest.h"
#include "base/target.h"
#include "base/tool.h"

namespace gpukern::nvrtc {

// It compiles what a command line, a manifest or the library describes. The options are canonical; see OptionSet.
constexpr std::string_view kCompileTool = "nvrtc";

// It does the same after it has taken out the host code.
constexpr std::string_view kDeviceOnlyTool = "nvrtc-device-only";

// It answers a program's own call of NVRTC, and adds nothing that changes the output. See calls/call.h.
constexpr std::string_view kCallTool = "nvrtc-call";

inline bool is_device_only(const Action& action) { return action.tool == kDeviceOnlyTool; }
inline bool is_call(const Action& action) { return action.tool == kCallTool; }

// Only gpukern reads these two options. Each is followed by the label of an include folder (see Roots), and gives that
// folder the place that -isystem or -idirafter has under nvcc. As options they enter the key and every recording.
constexpr std::string_view kSystemFolderOption = "--system-include=";
constexpr std::string_view kLastFolderOption = "--idirafter=";

// This option says that a system folder holds a CUDA toolkit's headers, which may be the compiler's own.
constexpr std::string_view kSystemToolkitOption = "--system-include=toolkit";

// Returns a digest of all in the action but the kind of its output. Each of its keys is made from this.
Digest digest_of_program(const Action& action);

// Returns the key under which the program's output of that kind is cached.
Digest key_for(const Digest& program, OutputKind kind);

// An action for a cubin has the PTX as its by-product.
Keys keys_of(const Action& action);

}  // namespace gpukern::nvrtc
