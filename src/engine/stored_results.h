#pragma once

#include <string_view>
#include <vector>

#include "engine/result.h"
#include "store/cache.h"

namespace gpukern {

// The newest result under each key that starts with `hex_prefix`. With no request at hand nothing is checked, and
// dependencies keep their portable paths, so these are for looking at and not for use.
std::vector<Result> stored_results(const Cache& cache, std::string_view hex_prefix);

}  // namespace gpukern
