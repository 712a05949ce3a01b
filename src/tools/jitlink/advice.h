// Says why a link failed. nvJitLink's own messages have mangled names and often no unit, and for a function that is
// defined twice it may crash.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/action.h"
#include "base/outcome.h"
#include "base/toolchain.h"
#include "tools/cuda/cubin_file.h"

namespace gpukern::jitlink {

// Returns the symbols of each input, as far as they can be read. This may take a link for each.
using SymbolReader = std::function<std::vector<CubinSymbols>()>;

// Gives a worker's failed outcome its cause and its fix. Where the linker refused one input, the failure comes with
// that input's name as its cause. The log is emptied if the new cause says all that it did.
void explain_failure(Outcome& outcome, const Action& action, const Toolchain& toolchain,
                     const SymbolReader& read_symbols);

// Returns a failure if two inputs define one symbol.
std::optional<Failure> failure_of_duplicates(const Action& action, const SymbolReader& read_symbols);

// Returns whether the failure is that of a program that lacks the device runtime.
bool lacks_device_runtime(const Failure& failure);

}  // namespace gpukern::jitlink
