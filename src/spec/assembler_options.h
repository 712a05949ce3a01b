#pragma once

#include <string>
#include <vector>

namespace gpukern {

// Returns the options that ptxas needs in order to assemble a request's PTX as NVRTC would, given the request's options
// for NVRTC. PTX does not hold them, so whoever hands it to the driver must hand these over too. They are the ones that
// nvcc puts into a fat binary, less those that only change what ptxas prints.
std::string assembler_options_among(const std::vector<std::string>& nvrtc_options);

}  // namespace gpukern
