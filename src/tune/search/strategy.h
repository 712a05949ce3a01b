// A strategy decides which variants to try, and in what order. It knows nothing of compilers, GPUs or clocks: the same
// seed and the same times give the same proposals, so it can be replayed against a table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/action.h"

namespace gpukern {

// What a strategy is told about a variant that it proposed.
struct TrialReport {
  bool has_run = true;            // If not, the variant turned out to be invalid, and never reached the GPU.
  std::optional<double> time_us;  // It is not set if the variant failed.
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // Returns the indices of further variants, to be compiled while those proposed earlier are measured. It is called
  // again after each report. The strategy is done once it proposes nothing while no report is outstanding.
  virtual std::vector<std::size_t> propose() = 0;

  virtual void learn(std::size_t variant, const TrialReport& report) = 0;
};

// Returns a strategy that tries every variant. It starts with the first, which is the default, and goes on in a random
// order, which is as good to cut short as any.
std::unique_ptr<Strategy> exhaustive_strategy(std::size_t variants, std::uint64_t seed);
// Returns a strategy that also starts with the first variant, but runs at most a quarter of them once one has worked.
std::unique_ptr<Strategy> search_strategy(const std::vector<Params>& variants, std::uint64_t seed);

// Runs the strategy. It calls `prepare` with each variant as soon as that is proposed, and `find` with each in turn for
// its report. Returns true if the strategy came to its end, and false if `find` stopped it by returning nothing.
bool follow(Strategy& strategy, const std::function<void(std::size_t)>& prepare,
            const std::function<std::optional<TrialReport>(std::size_t)>& find);

// Returns the numbers below `count`: first 0, and then the others in an order that the seed decides.
std::vector<std::size_t> seeded_order(std::size_t count, std::uint64_t seed);

}  // namespace gpukern
