// A cubin may be assembled from the PTX for an earlier architecture, as with -gencode arch=compute_80,code=sm_90. The
// action's target is then the cubin's, and one of its options names the architecture that the source is compiled for.
#pragma once

#include <string>
#include <string_view>

#include "base/action.h"
#include "base/strings.h"
#include "base/target.h"

namespace gpukern {

constexpr std::string_view kVirtualArchOption = "--virtual-arch=";

// Returns the architecture that __CUDA_ARCH__ tells of.
inline Arch virtual_arch_of(const Action& action) {
  for (std::string_view option : action.options) {
    if (consume_prefix(option, kVirtualArchOption)) return Arch::parse(option).value_or(action.target.arch);
  }
  return action.target.arch;
}

}  // namespace gpukern
