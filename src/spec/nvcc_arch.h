// nvcc's -arch, -code and -gencode, which choose the same images here as they do there.
#pragma once

#include <string>
#include <vector>

#include "spec/arch_list.h"

namespace gpukern {

// Returns the compiler's words without those three options.
std::vector<std::string> without_arch_options(const std::vector<std::string>& words);

// Returns what those options ask for, which is nothing if there are none. As for nvcc, -arch stands for more images in
// a fat binary than elsewhere. Throws an input error for a cubin from another architecture's PTX, which NVRTC cannot
// make.
ArchList arch_list_among(const std::vector<std::string>& words, bool is_fat_binary);

}  // namespace gpukern
