// Turns a request for a link into a result. Its units are compiled first, each through the cache, and the link is keyed
// on the bytes that they gave.
#pragma once

#include <functional>
#include <vector>

#include "backend/backend.h"
#include "backend/request.h"
#include "backend/result.h"
#include "cache/dependencies/file_view.h"

namespace gpukern {

// Returns the result of a request for a link, before its budget is checked.
Result link_units(Backend& backend, const Request& request, OnMiss on_miss, FileView& view);

// Returns the result that stands for a unit that is compiled already.
Result result_of_file(const Unit& unit);

// Returns the result of a link whose units have these results. It is a hit only if they all are, and its reason names
// those that are not. `link` gives the result of the link itself, and is called only if each unit has an image.
Result with_units(const Request& request, std::vector<Result> units,
                  const std::function<Result(const std::vector<Result>&)>& link);

}  // namespace gpukern
