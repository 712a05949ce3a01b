#pragma once

#include <string>
#include <string_view>

namespace gpukern::nvcc {

// Returns the log with the host compiler's messages laid out as nvcc's own are. See tools/cuda/log.h.
std::string in_one_layout(std::string_view log);

}  // namespace gpukern::nvcc
