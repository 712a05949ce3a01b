// Formats one result, for scripts and for people.
#pragma once

#include <optional>
#include <string>

#include "backend/result.h"
#include "ops/build.h"

namespace gpukern {

// Returns one element of the list "results", as JSON text.
std::string result_json(const Result& result, const ops::ResultExtras& extras, bool with_dependencies);

// Returns all that is known of the result, as text. The toolkit's headers and the paths that were not found are only
// counted, unless `every_dependency` is set.
std::string result_text(const Result& result, bool every_dependency);

}  // namespace gpukern
