#pragma once

#include <string>

#include "model/artifact.h"

namespace gpukern {

// By its symbol, a name expression, or its name in the source; an empty name means the only one. Throws an input error
// that starts with `program` unless that is exactly one kernel.
const Kernel& find_kernel(const Artifact& artifact, const std::string& wanted, const std::string& program);

}  // namespace gpukern
