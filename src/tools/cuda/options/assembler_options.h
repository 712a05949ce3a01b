// Works out the options that the driver's assembler needs beside a piece of PTX.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// Returns the options that ptxas needs in order to assemble an action's PTX as NVRTC would, given the action's options
// for NVRTC. PTX does not hold them, so whoever hands it to the driver must hand these over too. They are the ones that
// nvcc puts into a fat binary, less those that only change what ptxas prints.
std::string assembler_options_among(const std::vector<std::string>& nvrtc_options);

// Returns the assembler's options as far as the images imply them, in the form that assembler_options_among() gives. A
// bundle stores the options only where its images do not imply them, and before format version 3 it never does.
//
// `cubin` came from the same compile as `ptx`, or is empty. NVRTC 13 notes the options in every cubin, and NVRTC 12
// from sm_100 on. With no such note, the result is an empty string. But it is nothing if --fmad would change what the
// PTX computes, and the PTX does not show which value was meant.
std::optional<std::string> implied_options(std::string_view ptx, std::string_view cubin);

// Returns whether the options ask for the assembler's report, as -Xptxas -v does.
bool asks_for_assembler_report(const std::vector<std::string>& options);

}  // namespace gpukern
