// Suggestions for the options that say what to compile. `inputs` are those of the rest of the line, and ./gpukern.json
// stands in where it names none.
#pragma once

#include <string_view>

#include "cli/command.h"
#include "cli/invocation.h"
#include "manifest/inputs.h"
#include "tools/nvrtc/options/option_table.h"

namespace gpukern {

// Files, and builtin:NAME.
Suggestions suggest_inputs(const Invocation& invocation, std::string_view typed);

// Those that this machine's NVRTCs build, or with none, all that any release does.
Suggestions suggest_architectures(const Invocation& invocation, std::string_view typed);

Suggester kernels_of(const InputOptions& inputs);

// KEY=, and after that the values that the manifest or bundle knows: one, or a list of them.
Suggester parameter_of(const InputOptions& inputs);
Suggester parameter_list_of(const InputOptions& inputs);

Suggestions suggest_compiler_value(const nvrtc::OptionSpec& option, const Invocation& invocation,
                                   std::string_view typed);

}  // namespace gpukern
