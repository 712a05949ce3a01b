// Takes the host code out of a program that was written for nvcc. docs/nvcc-code.md describes the method.
//
// The key of a compile holds kHostCodeRemoverVersion (base/tool.h). Raise it with any change in this folder that could
// change a compile's output.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/outcome.h"
#include "base/roots.h"

namespace gpukern::hostcode {

struct DeviceCode {
  std::string text;                           // It needs no header and no macro. Every line keeps its file and number.
  std::vector<std::string> name_expressions;  // Those after kNamesFile (hostcode/unit.h), with macros expanded.
  std::vector<std::string> warnings;
  std::vector<std::string> masked_types;  // Types that stand in for the host's, with another layout.
};

// `preprocessed` is what NVRTC's preprocessor printed when it was given these roots.
// Any text is accepted, in linear time; if brackets nest too deep, that is an input error.
DeviceCode remove_host_code(std::string_view preprocessed, const std::vector<Root>& roots);

// Throws a kernel error if the PTX that `code` gave leans on a stand-in for host code, and so would be wrong.
void check_device_code(const DeviceCode& code, std::string_view ptx, const std::vector<Kernel>& kernels);

}  // namespace gpukern::hostcode
