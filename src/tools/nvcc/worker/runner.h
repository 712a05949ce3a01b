#pragma once

#include <memory>
#include <span>
#include <string>

#include "exec/worker/job_runner.h"

namespace gpukern::nvcc {

// Returns the worker's side of nvcc. The arguments are "survey" or "compile", and then those of a Setup. After
// "survey", the greeting's details are a Survey. A job's command line is only the name of nvcc's release.
std::unique_ptr<JobRunner> make_runner(std::span<const std::string> arguments);

}  // namespace gpukern::nvcc
