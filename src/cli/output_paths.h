#pragma once

#include <string>
#include <vector>

#include "engine/workload.h"

namespace gpukern {

// Where `compile -o typed` writes each result; "-" is standard output. Several results go in a folder, as
// NAME[.KEY-VALUE...][.ARCH].ptx or .cubin. Throws an input error if `typed` cannot hold them or is one of the inputs.
std::vector<std::string> output_paths(const Workload& workload, const std::string& typed);

}  // namespace gpukern
