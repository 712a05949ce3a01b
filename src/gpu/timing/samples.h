// The statistics of repeated timings, and the rule for when there are enough of them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/units.h"

namespace gpukern {

// These are the cause and the fix to report when work has no Timing because launches block.
constexpr const char* kLaunchesBlock = "launches block, so the device's time cannot be told from the host's";
constexpr const char* kHowToUnblockLaunches = "run it with no profiler or debugger, and unset CUDA_LAUNCH_BLOCKING";

// The device time of some work, over many runs.
struct Timing {
  double median_us = 0;
  double lower_quartile_us = 0;
  double upper_quartile_us = 0;
  std::size_t runs = 0;
  std::optional<std::vector<std::string>> throttling;  // It lists what held the clocks down, if that is known.

  // Returns the interquartile range, which is the width of the middle half of the times.
  double spread_us() const { return upper_quartile_us - lower_quartile_us; }

  static auto fields(auto& self) {
    return std::tie(self.median_us, self.lower_quartile_us, self.upper_quartile_us, self.runs, self.throttling);
  }
};

// Limits how often work is repeated, for times that need not be as precise as they can be.
struct StoppingRule {
  std::size_t most_runs = 512;
  std::size_t fewest_of_slow_work = 5;  // So many runs are enough once they have taken `seconds_allowed`.
  double seconds_allowed = 1;
  std::optional<double> hopeless_us;  // Two runs are enough if both took longer.

  static auto fields(auto& self) {
    return std::tie(self.most_runs, self.fewest_of_slow_work, self.seconds_allowed, self.hopeless_us);
  }
};

// Collects the times of repeated runs, and tells when to stop repeating. The statistics need at least one time.
class Samples {
 public:
  void add(Seconds time);

  std::size_t count() const { return sorted_.size(); }
  Seconds quantile(double share) const;
  Seconds median() const { return quantile(0.5); }

  // Returns the interquartile range as a share of the median.
  double spread() const;

  // Returns true once the median is known to about a quarter of a percent, or `rule` allows no more runs.
  bool are_enough(const StoppingRule& rule = {}) const;

 private:
  std::vector<Seconds> sorted_;
  Seconds total_{};
};

}  // namespace gpukern
