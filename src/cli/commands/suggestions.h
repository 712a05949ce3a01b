// Suggestions for the options that say what to compile. `inputs` are those of the rest of the line. If it names none,
// ./gpukern.json is used.
#pragma once

#include <string_view>

#include "cli/command.h"
#include "cli/invocation.h"
#include "manifest/inputs.h"
#include "tools/cuda/options/option_table.h"

namespace gpukern {

// Suggests files, and each builtin:NAME.
Suggestions suggest_inputs(const Invocation& invocation, std::string_view typed);

// Suggests the architectures that this machine's NVRTCs build. If it has none, it suggests all that any release builds.
Suggestions suggest_architectures(const Invocation& invocation, std::string_view typed);

Suggester kernels_of(const InputOptions& inputs);

// These suggest KEY=, and after that the values that the manifest or bundle knows: one value, or a list of them.
Suggester parameter_of(const InputOptions& inputs);
Suggester parameter_list_of(const InputOptions& inputs);

// Suggests a value for one of the compiler's options.
Suggestions suggest_compiler_value(const OptionSpec& option, const Invocation& invocation, std::string_view typed);

}  // namespace gpukern
