// CUDA releases, numbered as by the driver: 12090 is 12.9.
#pragma once

#include <limits>
#include <string>
#include <string_view>

namespace gpukern {

constexpr int kAnyRelease = std::numeric_limits<int>::max();

int release_number(std::string_view name);
std::string release_name(int number);

}  // namespace gpukern
