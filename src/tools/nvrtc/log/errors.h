// The errors of a log, and which of them are about host code. NVRTC refuses that once for each declaration.
#pragma once

#include <string_view>
#include <vector>

#include "tools/cuda/log.h"

namespace gpukern::nvrtc {

// Returns the errors of a log that have a place.
std::vector<LogMessage> errors_in(std::string_view log);

enum class HostCode { none, variable, unmarked_function, marked_function, lambda };

// Returns what kind of host code the message refuses. NVRTC also takes a lambda for host code if it has `auto`
// parameters or lies outside any function.
HostCode host_code_in(const LogMessage& error);

// Returns whether the message is about something that host code would do, such as to launch a kernel or call
// cudaMalloc. Those are what is left of it when unmarked functions are compiled for the device.
bool hints_at_host_code(const LogMessage& error);

}  // namespace gpukern::nvrtc
