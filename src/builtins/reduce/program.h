// Asks for the variants of builtin:reduce, and compiles them.
#pragma once

#include <string>
#include <vector>

#include "backend/backend.h"
#include "builtins/reduce/operation.h"
#include "loader/query.h"

namespace gpukern {

// Returns a query for builtin:reduce with no parameter set.
Query builtin_reduce();

// Returns `kernel` with the reduction's type and operation set. `kernel` is builtin_reduce(), or a bundle's copy of it.
Query variant_for(Reduction reduction, Query kernel);

// Returns the cubin of the reduction's variant, from the cache or a compile. Throws as Result::require_image() does.
std::string reduction_cubin(Backend& backend, Reduction reduction, Arch arch);

// Returns the reduction_cubin() of each, and compiles them in parallel.
std::vector<std::string> reduction_cubins(Backend& backend, const std::vector<Reduction>& reductions, Arch arch);

}  // namespace gpukern
