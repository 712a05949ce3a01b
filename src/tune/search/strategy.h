// Which variants to try, and in what order. A strategy knows nothing of compilers, GPUs or clocks: the same seed and
// the same times give the same proposals, so it can be replayed against a table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/action.h"

namespace gpukern {

struct TrialReport {
  bool has_run = true;            // If not, it turned out to be no valid variant.
  std::optional<double> time_us;  // Nothing if it failed.
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // Further variants, by index, to be compiled while those proposed earlier are measured. It is asked again after each
  // report, and is done once it gives none while none is outstanding.
  virtual std::vector<std::size_t> propose() = 0;

  virtual void learn(std::size_t variant, const TrialReport& report) = 0;
};

// Both start with the first variant, which is the default. The first tries all, in an order that is as good to cut
// short as any. The second runs at most a quarter.
std::unique_ptr<Strategy> exhaustive_strategy(std::size_t variants, std::uint64_t seed);
std::unique_ptr<Strategy> search_strategy(const std::vector<Params>& variants, std::uint64_t seed);

// Calls `prepare` with each proposal at once, and `find` with each in turn until that gives nothing. Says whether the
// strategy came to its end.
bool follow(Strategy& strategy, const std::function<void(std::size_t)>& prepare,
            const std::function<std::optional<TrialReport>(std::size_t)>& find);

// The numbers below `count`: 0, then the others in an order that the seed decides.
std::vector<std::size_t> seeded_order(std::size_t count, std::uint64_t seed);

}  // namespace gpukern
