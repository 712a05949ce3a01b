// Holds results to their budgets.
#pragma once

#include <functional>

#include "backend/request.h"
#include "backend/result.h"

namespace gpukern {

// Fails the result if one of its kernels is over the budget. It keeps its output. Kernels with no figures pass.
void hold_to_budget(Result& result, const Budget& budget);

// Returns whether the request has a budget but asks for PTX or LTO IR, which have no resource figures. Its budget is
// then checked on the cubin for the same architecture.
bool needs_cubin_for_budget(const Request& request);

// Returns the result of such a request. It has an image only if the cubin has one and keeps the budget. `fetch` looks a
// request up or compiles it, and is given none for which needs_cubin_for_budget() holds.
Result checked_against_cubin(const Request& request, const std::function<Result(const Request&)>& fetch);

}  // namespace gpukern
