// Tests the strategies against made-up times. tests/benchmarks/tune_search.py measures the search on a GPU.
#include "tune/search/strategy.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "gpu/bench/host_array.h"

namespace gpukern {
namespace {

struct Landscape {
  std::vector<Params> variants;
  std::vector<TrialReport> reports;
};

// A valley that runs across two parameters, with some roughness. Every `invalid_one_in`th variant cannot run.
Landscape landscape(int invalid_one_in) {
  Landscape made;
  for (int index = 0; index < 6 * 6 * 4 * 3; ++index) {
    const int a = index % 6;
    const int b = index / 6 % 6;
    const int c = index / 36 % 4;
    const int layout = index / 144;
    made.variants.push_back({{"A", std::to_string(8 << a)},
                             {"B", std::to_string(8 << b)},
                             {"C", std::to_string(c)},
                             {"LAYOUT", std::vector<std::string>{"rows", "tiles", "columns"}[layout]}});
    const double time = (1 + 0.1 * std::pow(a + b - 6, 2) + 0.05 * std::abs(a - 4)) * (1 + 0.08 * std::abs(c - 2)) *
                        (layout == 1 ? 1 : 1.2) * (1 + 2e-4 * static_cast<double>(random_bits(index) % 100));
    made.reports.push_back(index % invalid_one_in == 1 ? TrialReport{false} : TrialReport{true, time});
  }
  return made;
}

struct Replayed {
  std::vector<std::size_t> order;
  std::size_t runs = 0;
  std::size_t most_outstanding = 0;
  double best = INFINITY;
};

Replayed replay(Strategy& strategy, const std::vector<TrialReport>& reports) {
  Replayed seen;
  std::size_t proposed = 0;
  const auto find = [&](std::size_t variant) {
    seen.most_outstanding = std::max(seen.most_outstanding, proposed - seen.order.size());
    seen.order.push_back(variant);
    seen.runs += reports[variant].has_run ? 1 : 0;
    seen.best = std::min(seen.best, reports[variant].time_us.value_or(INFINITY));
    return std::optional(reports[variant]);
  };
  CHECK(follow(strategy, [&](std::size_t /*variant*/) { ++proposed; }, find));
  CHECK(seen.order.front() == 0);
  CHECK(std::set(seen.order.begin(), seen.order.end()).size() == seen.order.size());
  return seen;
}

}  // namespace

TEST_CASE("a search comes within 3% of the best, and runs at most a quarter of the valid variants") {
  for (const int invalid_one_in : {1000, 5}) {
    const auto [variants, reports] = landscape(invalid_one_in);
    const Replayed all = replay(*exhaustive_strategy(variants.size(), 0), reports);
    CHECK(all.order.size() == variants.size());
    for (std::uint64_t seed = 0; seed < 3; ++seed) {
      const Replayed some = replay(*search_strategy(variants, seed), reports);
      CHECK(some.best <= 1.03 * all.best);
      CHECK(some.runs <= all.runs / 4);
      CHECK(some.most_outstanding >= 16);
    }
  }
}

TEST_CASE("the seed and the times decide a search") {
  auto [variants, reports] = landscape(7);
  variants.resize(100);
  const auto order = replay(*search_strategy(variants, 1), reports).order;
  CHECK(replay(*search_strategy(variants, 1), reports).order == order);
  CHECK(replay(*search_strategy(variants, 2), reports).order != order);
}

TEST_CASE("a search of any size goes on until a variant works") {
  for (const std::size_t size : {1, 2, 3, 9, 70}) {
    std::vector<Params> variants = landscape(2).variants;
    variants.resize(size);
    std::vector<TrialReport> reports(size);
    reports.back().time_us = 5;
    CHECK(replay(*search_strategy(variants, 0), reports).best == 5);
  }
}

}  // namespace gpukern
