#pragma once

#include <cstddef>
#include <functional>

namespace gpukern {

// The number of cores that this process may run on.
unsigned usable_cores();

// Calls `work` with each index below `count`, on up to `threads` threads, the caller's among them. Indices start in
// order. After an exception no further index starts, and the first exception is rethrown.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

}  // namespace gpukern
