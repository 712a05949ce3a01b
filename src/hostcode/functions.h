#pragma once

#include "hostcode/declarations.h"

namespace gpukern::hostcode {

// If a function is declared at `declaration.start`, fills in its parts, sets the declaration's end, and returns true.
// On entry that end is the end of the scope.
bool read_function(const Tokens& tokens, Declaration& declaration);

// The first token of the qualified name whose last part is at `name`.
std::size_t start_of_qualified_name(const Tokens& tokens, std::size_t name);

}  // namespace gpukern::hostcode
