#pragma once

#include <string_view>

#include "expr/expression.h"

namespace gpukern {

// Turns the text of an expression into the steps that evaluate it. expression_parser.cpp gives the grammar. For
// malformed text it throws an input error that names no place.
Expression::Program parse_expression(std::string_view text);

}  // namespace gpukern
