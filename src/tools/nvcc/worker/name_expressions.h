// nvcc has no name expressions, so a few lines after the program stand in for them. Host code that names a kernel
// makes nvcc instantiate it. But only device code tells its symbol, and taking its address there changes how the kernel
// is compiled. So the symbols come from a second compile, whose output is not kept.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpukern::nvcc {

enum class Side { host, device };

// Returns the lines to put after the program. They are empty if there are no expressions.
std::string lines_naming(const std::vector<std::string>& expressions, Side side);

// Returns each expression with its symbol, given the PTX of a program with the lines for the device. Throws an input
// error for an expression that stands for no symbol.
std::vector<std::pair<std::string, std::string>> lowered_names_in(std::string_view ptx,
                                                                  const std::vector<std::string>& expressions);

}  // namespace gpukern::nvcc
