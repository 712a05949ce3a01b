#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace gpukern {

// The device time of some work, over many runs.
struct Timing {
  double median_us = 0;
  double lower_quartile_us = 0;
  double upper_quartile_us = 0;
  std::size_t runs = 0;
  bool launch_latency_hidden = true;  // False where launches block, as under a profiler or CUDA_LAUNCH_BLOCKING.
  std::optional<std::vector<std::string>> throttling;  // What held the clocks down; nothing if that is not known.

  // The width of the middle half of the times.
  double spread_us() const { return upper_quartile_us - lower_quartile_us; }

  static auto fields(auto& self) {
    return std::tie(self.median_us, self.lower_quartile_us, self.upper_quartile_us, self.runs,
                    self.launch_latency_hidden, self.throttling);
  }
};

}  // namespace gpukern
