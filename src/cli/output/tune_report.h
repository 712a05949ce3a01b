// What `tune` found, for people and for scripts. `file` is where the choice was stored, if it was.
#pragma once

#include <cstddef>
#include <string>

#include "cli/output/json.h"
#include "tune/search/tuning_run.h"

namespace gpukern {

// A table of the `top` fastest variants and the default, and what became of the others.
std::string tuning_text(const TuningResult& result, const std::string& file, std::size_t top);

Json tuning_json(const TuningResult& result, const std::string& file);

}  // namespace gpukern
