#pragma once

#include <string>
#include <vector>

#include "model/artifact.h"
#include "model/origin.h"

namespace gpukern {

// One phrase for each figure of each kernel that is over its ceiling. Kernels without figures are passed over.
std::vector<std::string> budget_breaches(const std::vector<Kernel>& kernels, const Budget& budget);

}  // namespace gpukern
