// A kernel's resource figures, with all that it calls. They come from the cubin wherever that holds them, and otherwise
// from the assembler's report.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>

#include "cubin/cubin_file.h"
#include "model/artifact.h"

namespace gpukern {

// The stack_bytes of a kernel that recurses. A cubin has the same mark.
constexpr std::uint32_t kUnboundedStack = std::numeric_limits<std::uint32_t>::max();

// `reported` gives what the assembler's report says of the code in one function's section.
Resources resources_of(const CubinFunction& kernel, const std::function<Resources(const CubinFunction&)>& reported);

// gpukern 0.1 took all figures from the report, and some wrongly. This gives an artifact that it stored the figures of
// a fresh compile. It is not for later artifacts. `nvrtc_release` is as in model/release.h. Where the cubin does not
// tell enough, the kernel is left with no figures, and the answer is false.
bool correct_resources(Artifact& artifact, int nvrtc_release);

}  // namespace gpukern
