#pragma once

#include <string>
#include <vector>

#include "backend/backend.h"
#include "builtins/reduce/operation.h"
#include "loader/query.h"

namespace gpukern {

Query builtin_reduce();

// `kernel` is builtin_reduce(), or a bundle's copy of it.
Query variant_for(Reduction reduction, Query kernel);

// The variant of builtin:reduce, through the cache. Throws as Result::require_image does.
std::string reduction_cubin(Backend& backend, Reduction reduction, Arch arch);

// The same for several, side by side.
std::vector<std::string> reduction_cubins(Backend& backend, const std::vector<Reduction>& reductions, Arch arch);

}  // namespace gpukern
