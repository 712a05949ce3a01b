// Explains misses. A key tells only that an action is new, and not how. So the cache notes an outline of the last few
// actions for each program and architecture, and a miss is explained by the nearest of them.
#pragma once

#include <string>

#include "cache/cache.h"
#include "engine/lookup.h"

namespace gpukern {

// Adds the action to the history, so that a later miss can be compared with it.
void remember_action(Cache& cache, const Task& task);

// Returns one line that says why the cache has no entry for the action, such as "-DW=4 changed to -DW=8".
std::string explain_new_action(const Cache& cache, const Task& task);

}  // namespace gpukern
