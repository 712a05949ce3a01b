// Describes a program's own call of NVRTC in the words that explain a miss. See Tool::describe().
#pragma once

#include "base/action.h"
#include "base/tool.h"

namespace gpukern::nvrtc {

Description describe_call(const Action& action);

}  // namespace gpukern::nvrtc
