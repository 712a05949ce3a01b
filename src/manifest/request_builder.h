#pragma once

#include <string>
#include <vector>

#include "base/action.h"
#include "manifest/family.h"

namespace gpukern {

// Returns the request for one variant, by filling a complete recipe with its values. `params` must follow the order of
// `parameters`. Throws an input error for an unfilled placeholder, a bad option or too large a program.
Request build_request(const std::string& name, const Recipe& recipe, const std::vector<Parameter>& parameters,
                      Params params, Target target);

}  // namespace gpukern
