#pragma once

#include <string_view>

#include "base/action.h"
#include "base/roots.h"

namespace gpukern::nvrtc {

// This is the fix for what only nvcc can compile.
constexpr std::string_view kUseNvcc = R"(compile it with nvcc, by --device-only or "device_only": true in a manifest)";

// Gives a failed compile a cause and a fix, if its log shows a cause that NVRTC's own words hide: a macro that breaks a
// header, a header that NVRTC lacks, host code, or a missing option. A failure that has a cause is left as it is.
void explain_failure(Failure& failure, std::string_view log, const Action& action, const Roots& roots);

}  // namespace gpukern::nvrtc
