#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "base/outcome.h"

namespace gpukern {

// The kernels that PTX defines, in its order, with their parameters and launch bounds but no resources.
std::vector<Kernel> kernels_in_ptx(std::string_view ptx);

// The kernels and functions from which direct calls lead round in a circle, or to an alloca. The names point into
// `ptx`.
std::set<std::string_view> recursing_functions(std::string_view ptx);

}  // namespace gpukern
