// Checks and times the built-in reductions, for `bench`.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "backend/backend.h"
#include "builtins/reduce/operation.h"
#include "gpu/bench/array_file.h"
#include "gpu/bench/measurement.h"
#include "gpu/timing/timer.h"

namespace gpukern {

// Says what to measure: each operation, on each type, at each size.
struct ReductionBench {
  std::vector<Operation> operations;
  std::vector<ScalarType> types;
  std::vector<std::uint64_t> sizes;
  // If there is a file, it gives the elements, and its type and length must be the only type and size. Otherwise the
  // elements are random.
  const ArrayFile* file = nullptr;
  std::uint64_t offset = 0;  // The input starts this many elements after an aligned address.
  std::uint64_t ddof = 0;
  CacheState cache = CacheState::cold;
  std::function<void(const Measurement&)> on_start = [](const Measurement&) {};

  // Returns whether any of the reductions reads memory, and so will have a rate.
  bool has_rates() const;
};

// Checks each reduction against the host's answer, and times it if it is right. Returns the measurements by type, then
// operation, then size. A size that does not fit on the device fails, and the others still run.
std::vector<Measurement> measure_reductions(const Device& device, Backend& backend, const ReductionBench& bench);

}  // namespace gpukern
