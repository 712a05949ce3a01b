
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/backend.h"
#include "backend/targets.h"
#include "gpu/bench/kernel_case.h"
#include "gpu/driver/device.h"
#include "manifest/family.h"

namespace gpukern {

// Lists what `bench` runs, which is each variant at each size. If a problem has been tuned on the device, the choice
// for the nearest size stands in for all of its variants.
struct BenchPlan {
  std::vector<Request> requests;
  std::vector<std::vector<KernelCase>> cases;  // cases[i] holds the cases of requests[i].
};

// Returns the plan, in which nothing is built yet. Throws an input error for a mistake in any variant, or if nothing is
// left to run.
BenchPlan plan_bench(const std::vector<Family>& families, const TargetOptions& targets,
                     const std::vector<std::uint64_t>& sizes, const Device& device, Backend& backend);

}  // namespace gpukern
