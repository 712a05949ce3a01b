#pragma once

#include <gpukern/gpukern.h>

#include <string>

#include "api/boundary.h"
#include "builtins/linalg/tensor.h"

namespace gpukern::api {

// Returns the tensor that the argument called `name` describes. Throws an input error for any mistake.
inline Tensor tensor_of(const gpukern_layout* layout, const char* name) {
  const auto [rank, shape, strides] = required(layout, name);
  if (rank > Tensor::kMaxRank || (rank > 0 && shape == nullptr))
    throw Error(ErrorKind::input, std::string("the layout `") + name + "` has no shape, or more than 64 axes");
  return {name, Extents(shape, shape + rank), strides == nullptr ? Extents{} : Extents(strides, strides + rank)};
}

}  // namespace gpukern::api
