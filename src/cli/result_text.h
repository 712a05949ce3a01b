#pragma once

#include <string>

#include "engine/result.h"

namespace gpukern {

// All that is known of one result. The toolkit's headers and the paths that were not found are only counted, unless
// `every_dependency` is set.
std::string result_text(const Result& result, bool every_dependency);

}  // namespace gpukern
