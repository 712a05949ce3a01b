#pragma once

#include "tools/nvcc/installation.h"
#include "tools/nvcc/worker/workspace.h"

namespace gpukern::nvcc {

// Asks nvcc and its host compiler what they are made of. Throws a machine error if either does not work.
Survey take_survey(const Setup& setup, const Workspace& workspace);

}  // namespace gpukern::nvcc
