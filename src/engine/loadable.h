// A result as the driver must be given it. A cubin is complete, but PTX needs the assembler's options beside it.
#pragma once

#include <optional>
#include <string>

#include "engine/result.h"

namespace gpukern {

// Returns the options for the result's PTX. Throws a miss if it came from a bundle that does not tell them.
const std::string& assembler_options_of(const Result& result);

// Returns the image to load in place of the result's own, if that is PTX with options. Throws as above.
std::optional<std::string> ptx_with_its_options(const Result& result);

// Returns the result's artifact, with that image in place of its PTX.
Artifact loadable_artifact(const Result& result);

}  // namespace gpukern
