#pragma once

#include <cstddef>
#include <vector>

#include "util/units.h"

namespace gpukern {

// The times of repeated runs, and the rule for when to stop repeating. The statistics need at least one.
class Samples {
 public:
  void add(Seconds time);

  std::size_t count() const { return sorted_.size(); }
  Seconds quantile(double share) const;
  Seconds median() const { return quantile(0.5); }

  // The width of the middle half of the times, as a share of the median.
  double spread() const;

  // True once the median is known to about a quarter of a percent, or more runs would take too long.
  bool are_enough() const;

 private:
  std::vector<Seconds> sorted_;
  Seconds total_{};
};

}  // namespace gpukern
