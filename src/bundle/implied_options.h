// A bundle stores the assembler's options for its PTX only where its images do not imply them. Before format version 3
// it never did, so for such a bundle the images are all that there is to go by.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpukern {

// Returns the options for `ptx`, in the form of spec/assembler_options.h. `cubin` came from the same compile, or is
// empty. NVRTC 13 notes them in every cubin, and NVRTC 12 from sm_100 on. With no such note, none are assumed; but
// nothing is returned if --fmad would change what the PTX computes, and the PTX does not show which was meant.
std::optional<std::string> implied_options(std::string_view ptx, std::string_view cubin);

}  // namespace gpukern
