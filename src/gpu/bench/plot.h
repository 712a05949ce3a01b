#pragma once

#include <string>
#include <vector>

#include "gpu/bench/measurement.h"

namespace gpukern {

// Returns an SVG chart of rate against size, with a line for each kernel and one for the device's peak. The rate is in
// GFLOP/s if every timed kernel counts operations, and otherwise in GB/s. Throws an input error if no kernel has a
// rate.
std::string plot_rates(const Device& device, const std::vector<Measurement>& measurements);

}  // namespace gpukern
