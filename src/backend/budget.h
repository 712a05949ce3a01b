// Checks that the kernels of a result keep within the budget of its request.
#pragma once

#include <functional>

#include "backend/request.h"
#include "backend/result.h"

namespace gpukern {

// Fails the result if one of its kernels is over the budget. The result keeps its output. A kernel with no resource
// figures passes.
void hold_to_budget(Result& result, const Budget& budget);

// Returns whether the request has a budget but asks for PTX or LTO IR, which have no resource figures. Its budget is
// then checked on the cubin for the same architecture.
bool needs_cubin_for_budget(const Request& request);

// Returns the result of a request for which needs_cubin_for_budget() holds. The result has an image only if the cubin
// has one and keeps the budget. `fetch` looks a request up or compiles it, and is never given one that itself needs a
// cubin for its budget.
Result checked_against_cubin(const Request& request, const std::function<Result(const Request&)>& fetch);

}  // namespace gpukern
