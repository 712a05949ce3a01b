// A few types of the standard library, such as std::tuple, have libcu++'s layout under NVRTC and another on the host.
// They are safe only while the two never exchange one. See kernels/include/gpukern/mapping/unlike_host.h.
#pragma once

#include <optional>

#include "base/action.h"
#include "base/error.h"
#include "base/outcome.h"

namespace gpukern::nvrtc {

// A program that has not read this header has none of those types.
constexpr std::string_view kUnlikeHostHeader = "gpukern/mapping/unlike_host.h";

// Returns the action whose PTX shows the types of `action`'s program.
Action with_debug_info(Action action);

// Takes the outcome of such an action. Returns a refusal if a kernel's parameter or a variable holds one of those types
// or points to one, at any depth, or if that cannot be told.
std::optional<Failure> refusal_of_layouts(const Outcome& with_debug_info);

}  // namespace gpukern::nvrtc
