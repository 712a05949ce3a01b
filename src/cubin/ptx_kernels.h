#pragma once

#include <string_view>
#include <vector>

#include "model/artifact.h"

namespace gpukern {

// The kernels that PTX defines, in its order, with their parameters and launch bounds but no resources.
std::vector<Kernel> kernels_in_ptx(std::string_view ptx);

}  // namespace gpukern
