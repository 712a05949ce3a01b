#pragma once

#include "engine/result.h"
#include "store/cache.h"

namespace gpukern {

// Makes each image of the result a candidate of its key, and writes only what is lacking. Throws a machine error.
void publish(const Result& result, Cache& cache);

}  // namespace gpukern
