// PTX and LTO IR have no resource figures, so their budget is checked on the cubin for the same architecture.
#pragma once

#include <functional>

#include "engine/result.h"
#include "model/request.h"

namespace gpukern {

// Whether the request has a budget that its own output cannot be held to.
bool needs_cubin_for_budget(const Request& request);

// Returns the result of such a request, which has an image only if the cubin has one and keeps the budget. `fetch`
// looks a request up or compiles it, and is given none for which needs_cubin_for_budget holds.
Result checked_against_cubin(const Request& request, const std::function<Result(const Request&)>& fetch);

}  // namespace gpukern
