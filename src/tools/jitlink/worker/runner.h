#pragma once

#include <memory>
#include <span>
#include <string>

#include "exec/worker/job_runner.h"

namespace gpukern::jitlink {

// Loads nvJitLink into a worker. The arguments are the library's path and its build id. Throws a machine error if it
// cannot be loaded, or has been replaced.
std::unique_ptr<JobRunner> make_runner(std::span<const std::string> arguments);

}  // namespace gpukern::jitlink
