// Decides which options nvcc and its host compiler may be given. nvcc runs its parts through a shell, and both have
// options that run a program or reach a file unseen. An action may come from a recording, so only what is known to do
// neither is let through. Each function throws an input error for anything else.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/cuda/options/option_table.h"

namespace gpukern::nvcc {

// Returns the word to give nvcc for an option that is neither a macro, a path nor for the host compiler. Returns
// nothing if the option has no bearing on device code.
std::optional<std::string> word_for_nvcc(const OptionSpec& spec, std::string_view value);

// Returns whether the host compiler is to be given `word`, which it is unless only its assembler or linker would read
// it. Folders and forced includes are the caller's to take out first.
bool is_for_preprocessor(std::string_view word);

}  // namespace gpukern::nvcc
