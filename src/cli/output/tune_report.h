// Formats what `tune` found, for people and for scripts. `file` is where the choice was stored, or empty if it was not.
#pragma once

#include <cstddef>
#include <string>

#include "cli/output/json.h"
#include "tune/search/tuning_run.h"

namespace gpukern {

// Returns a table of the `top` fastest variants, the default and any stored choice, and says what became of the others.
std::string tuning_text(const TuningResult& result, const std::string& file, std::size_t top);

Json tuning_json(const TuningResult& result, const std::string& file);

}  // namespace gpukern
