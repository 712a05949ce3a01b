// The actions that nvcc runs, and their keys.
//
// Each option of such an action is one word. It is one of nvcc's, as in --std=c++17; or one macro, as in -DA=1,2; or a
// folder's mark; or one of the four below. No word is quoted or is a list.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "base/digest.h"
#include "base/target.h"
#include "base/tool.h"

namespace gpukern::nvcc {

constexpr std::string_view kCompileTool = "nvcc";

// This is followed by one word for the host compiler.
constexpr std::string_view kHostOption = "--compiler-options=";

// This is followed by the number of forced includes that were given to the host compiler. They are the first.
constexpr std::string_view kHostIncludesOption = "--host-includes=";

// These are followed by the values of __CUDA_ARCH_LIST__ and SOURCE_DATE_EPOCH.
constexpr std::string_view kArchListOption = "--arch-list=";
constexpr std::string_view kEpochOption = "--source-date-epoch=";

// Returns the action's keys. An action for a cubin has the PTX as its by-product.
Keys keys_of(const Action& action);

// Returns a digest of this machine's CPU if the action depends on it, as it does with -march=native.
std::optional<Digest> host_cpu_of(const Action& action);

// Returns whether an action with these options makes debug information.
bool embeds_paths(const std::vector<std::string>& options);

// nvcc tells each image of a fat binary about the others, and CUB and Thrust put the list into their symbols. This
// gives that list to the action for one of the `targets`.
void tell_of_other_targets(Action& action, const std::vector<Target>& targets);

}  // namespace gpukern::nvcc
