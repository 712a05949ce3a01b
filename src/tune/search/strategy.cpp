#include "tune/search/strategy.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>
#include <numeric>
#include <utility>

#include "gpu/bench/host_array.h"
#include "tune/search/speed_model.h"

namespace gpukern {
namespace {

// More than any machine compiles at once, and few enough that the compiled ones take little room while they wait.
constexpr std::size_t kMostOutstanding = 1024;

class Exhaustive : public Strategy {
 public:
  explicit Exhaustive(std::vector<std::size_t> order) : order_(std::move(order)) {}

  std::vector<std::size_t> propose() override {
    std::vector<std::size_t> batch;
    while (proposed_ < order_.size() && proposed_ < learnt_ + kMostOutstanding) batch.push_back(order_[proposed_++]);
    return batch;
  }

  void learn(std::size_t /*variant*/, const TrialReport& /*report*/) override { ++learnt_; }

 private:
  std::vector<std::size_t> order_;
  std::size_t proposed_ = 0;
  std::size_t learnt_ = 0;
};

// These keep a proposal cheaper than a compile in any space.
constexpr std::size_t kMostModelled = 160;
constexpr std::size_t kMostCandidates = 1024;

double expected_improvement(SpeedModel::Guess guess, double best) {
  const double z = (guess.mean - best) / guess.deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return guess.deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
}

class Search : public Strategy {
 public:
  Search(const std::vector<Params>& variants, std::uint64_t seed)
      : places_(coordinates_of(variants)),
        untried_(seeded_order(variants.size(), seed)),
        random_start_(std::clamp<std::size_t>(variants.size() / 16, 2, 64)),
        most_outstanding_(std::clamp<std::size_t>(variants.size() / 24, 2, 64)),
        weights_(SpeedModel::even_weights(places_.front().size())) {}

  std::vector<std::size_t> propose() override {
    std::vector<std::size_t> batch;
    while (!untried_.empty() && runs_ + outstanding_.size() < most_runs()) {
      const bool is_random = places_.size() - untried_.size() < random_start_ || (timed_.empty() && !is_waiting());
      if (!is_random && is_waiting()) break;
      const auto next = is_random ? untried_.begin() : most_promising();
      batch.push_back(*next);
      outstanding_.push_back(*next);
      untried_.erase(next);
    }
    return batch;
  }

  void learn(std::size_t variant, const TrialReport& report) override {
    std::erase(outstanding_, variant);
    if (report.has_run) ++runs_;
    if (report.time_us) {
      timed_.emplace_back(*report.time_us, variant);
      std::ranges::inplace_merge(timed_, timed_.end() - 1);
    } else {
      failed_.push_back(variant);
    }
  }

 private:
  bool is_waiting() const { return outstanding_.size() >= most_outstanding_; }

  // Only its compile shows whether a variant is valid, so the untried ones count as far as the tried ones suggest. A
  // search that has timed no variant yet goes on regardless.
  std::size_t most_runs() const {
    if (timed_.empty()) return std::max(places_.size() / 4, runs_ + 1);
    const auto found = static_cast<double>(timed_.size() + failed_.size());
    const double share = static_cast<double>(runs_) / found;
    const double doubt = 2 * std::sqrt((share * (1 - share) + 1 / found) / found);
    const double valid =
        std::max(share - doubt, 0.75 * share) * static_cast<double>(untried_.size() + outstanding_.size());
    return (runs_ + static_cast<std::size_t>(valid)) / 4;
  }

  SpeedModel model() {
    std::vector<const Coordinates*> places;
    std::vector<double> speeds;
    const auto add = [&](std::size_t variant, double time_us) {
      places.push_back(&places_[variant]);
      speeds.push_back(timed_.front().first / time_us);
    };
    // Past kMostModelled, the model gets the fastest variants and only a sample of the rest.
    for (std::size_t rank = 0; rank < timed_.size();
         rank += rank < kMostModelled / 2 ? 1 : 1 + timed_.size() / kMostModelled)
      add(timed_[rank].second, timed_[rank].first);
    // A variant that fails often lies next to the best, so it counts as middling and not as the worst.
    for (std::size_t index = 0; index < failed_.size(); index += 1 + 2 * failed_.size() / kMostModelled)
      add(failed_[index], timed_[timed_.size() / 2].first);

    if (const std::size_t found = timed_.size() + failed_.size(); found >= next_fit_) {
      weights_ = SpeedModel::fitted_weights(places, speeds, weights_);
      next_fit_ = found + 1 + found / 16;
    }
    SpeedModel made(places, speeds, weights_);
    for (const std::size_t variant : outstanding_) made.assume(places_[variant]);
    return made;
  }

  // Returns positions in `untried_`. Of a large space it takes only the variants nearest to the fastest so far, and a
  // window that moves over all the others.
  std::vector<std::size_t> candidates() {
    std::vector<std::pair<double, std::size_t>> by_distance;
    const Coordinates& fastest = places_[timed_.front().second];
    for (std::size_t position = 0; position < untried_.size(); ++position) {
      const bool is_in_window = (position + window_) % untried_.size() < kMostCandidates / 2;
      by_distance.emplace_back(is_in_window ? 0 : weighted_distance(places_[untried_[position]], fastest, weights_),
                               position);
    }
    window_ += kMostCandidates / 2;
    const auto end = by_distance.begin() + static_cast<std::ptrdiff_t>(std::min(kMostCandidates, by_distance.size()));
    std::ranges::partial_sort(by_distance, end);
    std::vector<std::size_t> positions;
    std::transform(by_distance.begin(), end, std::back_inserter(positions),
                   [](const auto& entry) { return entry.second; });
    return positions;
  }

  std::vector<std::size_t>::iterator most_promising() {
    const SpeedModel speeds = model();
    std::pair<double, std::size_t> best{-1, 0};
    for (const std::size_t position : candidates())
      best = std::max(best, {expected_improvement(speeds.guess(places_[untried_[position]]), 1), position});
    return untried_.begin() + static_cast<std::ptrdiff_t>(best.second);
  }

  const std::vector<Coordinates> places_;
  std::vector<std::size_t> untried_;
  const std::size_t random_start_;
  const std::size_t most_outstanding_;

  std::vector<std::size_t> outstanding_;
  std::vector<std::pair<double, std::size_t>> timed_;  // The fastest first.
  std::vector<std::size_t> failed_;
  std::size_t runs_ = 0;

  std::vector<double> weights_;
  std::size_t next_fit_ = 0;
  std::size_t window_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> exhaustive_strategy(std::size_t variants, std::uint64_t seed) {
  return std::make_unique<Exhaustive>(seeded_order(variants, seed));
}

bool follow(Strategy& strategy, const std::function<void(std::size_t)>& prepare,
            const std::function<std::optional<TrialReport>(std::size_t)>& find) {
  for (std::deque<std::size_t> outstanding;; outstanding.pop_front()) {
    for (const std::size_t variant : strategy.propose()) {
      prepare(variant);
      outstanding.push_back(variant);
    }
    if (outstanding.empty()) return true;
    const std::optional<TrialReport> report = find(outstanding.front());
    if (!report) return false;
    strategy.learn(outstanding.front(), *report);
  }
}

// std::shuffle differs between standard libraries.
std::vector<std::size_t> seeded_order(std::size_t count, std::uint64_t seed) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t last = count; last-- > 2;)
    std::swap(order[last], order[1 + random_bits(random_bits(seed) + last) % last]);
  return order;
}

// After a random start, each proposal is the variant from which a model of the speeds expects the most improvement.

std::unique_ptr<Strategy> search_strategy(const std::vector<Params>& variants, std::uint64_t seed) {
  return std::make_unique<Search>(variants, seed);
}

}  // namespace gpukern
