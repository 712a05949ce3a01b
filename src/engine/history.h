// A key tells only that a request is new, not how. So the cache notes an outline of the last few requests for each
// program name and architecture, and a miss is explained by the nearest.
#pragma once

#include <string>

#include "model/key.h"
#include "model/request.h"
#include "store/cache.h"

namespace gpukern {

void remember_request(Cache& cache, const Request& request, const Keys& keys);

// Returns one line on why the cache has no entry for the request, such as "-DW=4 changed to -DW=8".
std::string explain_new_request(const Cache& cache, const Request& request, const Keys& keys);

}  // namespace gpukern
