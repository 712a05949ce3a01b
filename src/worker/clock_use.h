#pragma once

#include <string>

#include "worker/observer.h"

namespace gpukern {

// Why the output of a finished compile may depend on when it ran, as a phrase; empty if it cannot.
std::string find_clock_use(const Job& job, const Observer& observer, const std::string& ptx);

}  // namespace gpukern
