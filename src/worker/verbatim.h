// What a verbatim request needs after its compile. See model/request.h.
#pragma once

#include <string>

#include "worker/observer.h"

namespace gpukern {

// Moves the assembler's part of the log to its own place, and changes no byte of either.
void split_log(Artifact& artifact);

// Adds the variables that NVRTC has asked for, and whose effect is not known.
void add_unknown_variables(Dependencies& dependencies);

// Why NVRTC might give the application something else than it gave the worker, as a phrase; empty if it cannot.
std::string find_departure(const Job& job, Observer& observer, const Compilation& compilation);

}  // namespace gpukern
