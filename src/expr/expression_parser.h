#pragma once

#include <string_view>

#include "expr/expression.h"

namespace gpukern {

// Throws an input error that names no place.
Expression::Program parse_expression(std::string_view text);

}  // namespace gpukern
