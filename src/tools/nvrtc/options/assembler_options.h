#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern::nvrtc {

// Returns the options that ptxas needs in order to assemble an action's PTX as NVRTC would, given the action's options
// for NVRTC. PTX does not hold them, so whoever hands it to the driver must hand these over too. They are the ones that
// nvcc puts into a fat binary, less those that only change what ptxas prints.
std::string assembler_options_among(const std::vector<std::string>& nvrtc_options);

// A bundle stores the assembler's options for its PTX only where its images do not imply them. Before format version 3
// it never did, so for such a bundle the images are all that there is to go by.

// Returns the options for `ptx`, in the form of tools/nvrtc/options/assembler_options.h. `cubin` came from the same
// compile, or is empty. NVRTC 13 notes them in every cubin, and NVRTC 12 from sm_100 on. With no such note, none are
// assumed; but nothing is returned if --fmad would change what the PTX computes, and the PTX does not show which was
// meant.
std::optional<std::string> implied_options(std::string_view ptx, std::string_view cubin);

}  // namespace gpukern::nvrtc
