#pragma once

#include <string>

#include "engine/result.h"

namespace gpukern {

// All that is known of one result. The toolkit's headers and the paths that were not found are only counted, unless
// `every_dependency` is set.
std::string result_text(const Result& result, bool every_dependency);

// A kernel as its source names it: "gather<float>", without the return type and the parameters.
std::string short_name(const Kernel& kernel);

}  // namespace gpukern
