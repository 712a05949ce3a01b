#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace gpukern {

// For messages about work that has no Timing for this reason.
constexpr const char* kLaunchesBlock = "launches block, so the device's time cannot be told from the host's";
constexpr const char* kHowToUnblockLaunches = "run it with no profiler or debugger, and unset CUDA_LAUNCH_BLOCKING";

// The device time of some work, over many runs.
struct Timing {
  double median_us = 0;
  double lower_quartile_us = 0;
  double upper_quartile_us = 0;
  std::size_t runs = 0;
  std::optional<std::vector<std::string>> throttling;  // What held the clocks down; nothing if that is not known.

  // The width of the middle half of the times.
  double spread_us() const { return upper_quartile_us - lower_quartile_us; }

  static auto fields(auto& self) {
    return std::tie(self.median_us, self.lower_quartile_us, self.upper_quartile_us, self.runs, self.throttling);
  }
};

}  // namespace gpukern
