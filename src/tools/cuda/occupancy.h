#pragma once

#include <optional>
#include <string>

#include "base/outcome.h"
#include "base/target.h"

namespace gpukern {

// The most that one multiprocessor can hold of a kernel, given no dynamic shared memory.
struct Occupancy {
  double fraction = 0;  // This is the share of the multiprocessor's threads that are in use.
  int block_size = 0;   // This is the kernel's launch bound, or else the largest size with the best fraction.
  int blocks = 0;
  std::string limited_by;  // This is "registers", "shared memory", "barriers", "blocks" or "threads".
};

// Works out the kernel's occupancy, and needs no GPU to do so. Returns nothing if the kernel has no resource figures,
// or if the architecture's limits are unknown.
std::optional<Occupancy> theoretical_occupancy(const Kernel& kernel, Arch arch);

}  // namespace gpukern
