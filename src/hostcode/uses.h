#pragma once

#include <optional>
#include <vector>

#include "hostcode/launchers.h"

namespace gpukern::hostcode {

// A place where host code instantiates a kernel template, or a host template that launches.
struct Use {
  Range callee;                                 // With its object, qualifiers and template arguments.
  std::optional<std::vector<Range>> arguments;  // If it must be called. One whose type has no say is empty.
};

// The use whose name is at `name`, if it is one.
std::optional<Use> use_at(const Tokens& tokens, const Launchers& launchers, std::size_t name);

}  // namespace gpukern::hostcode
