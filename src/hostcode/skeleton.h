#pragma once

#include <string>
#include <utility>
#include <vector>

#include "hostcode/launchers.h"

namespace gpukern::hostcode {

// Statements that instantiate the same kernels as some host code does, and that compile as device code. They are the
// uses of kernel templates and of the host templates that lead to them, with the constants, types and variables which
// those need, in their scopes and under their `if constexpr`. So it is the compiler that works out template arguments.
// The statements are never run, and no code is generated for them.
struct Skeleton {
  std::vector<std::pair<std::size_t, std::string>> pieces;  // Each with the token at which it belongs, in order.
  std::vector<std::string_view> mentions;                   // The names from outside that they use.
};

// `code` is a function's body or a variable's initialiser.
Skeleton skeleton_of(const Program& program, const Launchers& launchers, Range code, Range parameters);

}  // namespace gpukern::hostcode
