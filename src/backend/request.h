#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/action.h"

namespace gpukern {

// The most that each kernel of a program may use, by the name of the figure. See Resources::figures().
using Budget = std::map<std::string, std::uint32_t, std::less<>>;

// What a user asks for: an action, and the budget that its kernels must keep.
struct Request : Action {
  Budget budget;
};

}  // namespace gpukern
