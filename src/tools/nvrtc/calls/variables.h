// The environment variables that NVRTC reads. A worker has no variables, so its outcome can answer a program's own call
// only if the program has set none that matters.
#pragma once

#include <string_view>

namespace gpukern::nvrtc {

enum class VariableEffect {
  none,     // NVRTC may ask for it, but it leaves the output alone.
  some,     // It may change the output.
  unknown,  // No release from 12.0 to 13.4 asks for it. If a later one does, it becomes a dependency of that compile.
};

VariableEffect effect_of_variable(std::string_view name);

}  // namespace gpukern::nvrtc
