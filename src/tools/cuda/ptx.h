// Reads what the text of PTX says about its kernels and functions.
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "base/outcome.h"

namespace gpukern {

// Returns the kernels that the PTX defines, in its order, with their parameters and launch bounds but no resources.
std::vector<Kernel> kernels_in_ptx(std::string_view ptx);

// Returns the kernels and functions whose stack has no bound, because their direct calls lead to a recursion or to an
// alloca. The names point into `ptx`.
std::set<std::string_view> recursing_functions(std::string_view ptx);

}  // namespace gpukern
