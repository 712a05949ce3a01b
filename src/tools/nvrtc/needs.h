// Tells from an attempt at a compile what the program lacks under plain NVRTC. supplements.h gives it those things.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "base/outcome.h"
#include "tools/cuda/log.h"

namespace gpukern::nvrtc {

// The files in kernels/include/gpukern explain the needs that concern headers.
enum class Need {
  int128,
  float128,
  implicit_headers,  // Those that nvcc includes by itself, before the program.
  integers,          // <stdint.h>, before the program.
  renamed_math,      // nvcc's overloads of pow, isnan and their kin.
  beside_toolkit,    // The toolkit's headers must leave the standard types and macros as they are.
  device_cuda_h,     // Our <cuda.h>, although an -I folder has the toolkit's.
  bundled_headers,
  whole_headers,   // <algorithm> and the other small headers, with all that libcu++ can add to them.
  cccl,            // Thrust and CUB without their host code.
  cutlass,         // CUTLASS beside the macros of <math.h>.
  default_device,  // Unmarked functions are device code.
};
using Needs = std::set<Need>;

// Each file in these folders takes the place of the header that has its name.
constexpr std::string_view kWholeFolder = "gpukern/whole";
constexpr std::string_view kCcclFolder = "gpukern/cccl";
constexpr std::string_view kCutlassFolder = "gpukern/cutlass";

// Returns the needs that `attempt` was `given`, and those that it has shown.
Needs needs_after(const Outcome& attempt, const Action& action, const Toolchain& toolchain, const Needs& given);

// Returns whether the error refuses host code that is the program's own, and not a library's.
bool is_programs_host_code(const LogMessage& error);

// Returns whether the attempt read a file whose path has that ending.
bool has_read(const Outcome& attempt, std::string_view ending);

// These two take names below kernels/include. They return the file's path, and the names below the folder.
std::string our_header(std::string_view name);
std::vector<std::string_view> headers_in(std::string_view folder);

}  // namespace gpukern::nvrtc
