// Works out a kernel's resource figures, which include all that it calls. They come from the cubin wherever that holds
// them, and otherwise from the assembler's report.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/outcome.h"
#include "tools/cuda/cubin_file.h"

namespace gpukern {

// Returns the figures of `kernel`. `reported` gives what the assembler's report says of one function's section.
Resources resources_of(const CubinFunction& kernel, const std::function<Resources(const CubinFunction&)>& reported);

// Returns the kernels of a linked cubin with their figures, by their symbols. No PTX or report tells of those.
std::vector<Kernel> kernels_in_cubin(std::string_view cubin);

// Says what becomes of the lines of `ptxas -v` in a compile's log.
enum class Report {
  unread,   // The log stays as it is, and the kernels get no resource figures.
  removed,  // The figures are read, and only the assembler's warnings and errors stay.
  kept,
  absent,  // There are none. The figures come from the cubin alone.
};

// Lists the kernels of a compile's outputs with their figures. It also makes the PTX of a cubin what a compile that
// stops at the PTX would have given.
void complete_outputs(Outcome& outcome, Report report);

}  // namespace gpukern
