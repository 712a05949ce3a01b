#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace gpukern {

// Numbers in row-major order as a nested C initialiser, spelled as a manifest's array is. Throws an input error for a
// shape that is empty or past a limit, and for a number that C has no literal for.
std::string initialiser_of(const std::int64_t* values, std::span<const std::size_t> shape);
std::string initialiser_of(const double* values, std::span<const std::size_t> shape);

}  // namespace gpukern
