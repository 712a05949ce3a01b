// What a verbatim request needs after its compile. See model/request.h.
#pragma once

#include <string>

#include "deps/recorder.h"
#include "pool/protocol.h"

namespace gpukern {

// Moves the assembler's part of the log to its own place, and changes no byte of either.
void split_log(Artifact& artifact);

// Why NVRTC might give the application something else than it gave the worker, as a phrase; empty if it cannot.
std::string find_departure(const Job& job, const Recorder& recorder, const Artifact& artifact);

}  // namespace gpukern
