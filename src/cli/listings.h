// What `inspect` tells of the machine and the cache, as a table or as JSON.
#pragma once

#include "cli/console.h"
#include "engine/backend.h"

namespace gpukern {

void print_toolchains(Console& console, Compiler& compiler);
void print_builtins(Console& console);
void print_cache_entries(Console& console, const Backend& backend);

}  // namespace gpukern
