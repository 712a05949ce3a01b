#include "gpu/timing/samples.h"

#include <algorithm>
#include <cmath>

namespace gpukern {
namespace {

constexpr std::size_t kFewest = 48;
constexpr std::size_t kRound = 16;  // So many runs cover each launch phase equally. See kLaunchPhases in timer.cpp.
constexpr double kWantedPrecision = 0.0025;

}  // namespace

void Samples::add(Seconds time) {
  sorted_.insert(std::ranges::upper_bound(sorted_, time), time);
  total_ += time;
}

double Samples::spread() const { return median() > Seconds::zero() ? (quantile(0.75) - quantile(0.25)) / median() : 0; }

bool Samples::are_enough(const StoppingRule& rule) const {
  if (count() >= rule.most_runs) return true;
  if (rule.hopeless_us && count() >= 2 && sorted_.front().count() * 1e6 > *rule.hopeless_us) return true;
  if (total_.count() >= rule.seconds_allowed) return count() >= rule.fewest_of_slow_work;
  if (count() < kFewest || count() % kRound != 0) return false;
  // For normal noise, the median's standard error is 0.93 of the interquartile range over the root of the count.
  return spread() / std::sqrt(count()) <= kWantedPrecision;
}

Seconds Samples::quantile(double share) const {
  const double position = share * static_cast<double>(count() - 1);
  const Seconds below = sorted_[static_cast<std::size_t>(std::floor(position))];
  const Seconds above = sorted_[static_cast<std::size_t>(std::ceil(position))];
  return below + (above - below) * (position - std::floor(position));
}

}  // namespace gpukern
