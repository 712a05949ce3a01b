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

// Each operation on each type at each size.
struct ReductionBench {
  std::vector<Operation> operations;
  std::vector<ScalarType> types;
  std::vector<std::uint64_t> sizes;
  const ArrayFile* file = nullptr;  // Of the only type and size. With none, the elements are random.
  std::uint64_t offset = 0;         // In elements, from an aligned address.
  std::uint64_t ddof = 0;
  CacheState cache = CacheState::cold;
  std::function<void(const Measurement&)> on_start = [](const Measurement&) {};

  // Whether any of it reads memory, and so will have a rate.
  bool has_rates() const;
};

// Checks each against the host, and times it if it is right. The results are by type, then operation, then size.
// A size that does not fit fails alone.
std::vector<Measurement> measure_reductions(const Device& device, Backend& backend, const ReductionBench& bench);

}  // namespace gpukern
