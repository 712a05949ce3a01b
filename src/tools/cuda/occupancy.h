#pragma once

#include <optional>
#include <string>

#include "base/outcome.h"
#include "base/target.h"

namespace gpukern {

// The most that one multiprocessor can hold of a kernel, given no dynamic shared memory.
struct Occupancy {
  double fraction = 0;  // Of the multiprocessor's threads.
  int block_size = 0;   // The kernel's launch bound, or else the largest size that gives the best fraction.
  int blocks = 0;
  std::string limited_by;  // "registers", "shared memory", "barriers", "blocks" or "threads".
};

// Needs no GPU. Nothing if the kernel has no resource figures, or the architecture's limits are unknown.
std::optional<Occupancy> theoretical_occupancy(const Kernel& kernel, Arch arch);

}  // namespace gpukern
