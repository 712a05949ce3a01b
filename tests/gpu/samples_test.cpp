#include "gpu/timing/samples.h"

#include <doctest/doctest.h>

namespace gpukern {
namespace {

// The number of runs after which the rule stops, if their times alternate between the two given.
std::size_t runs_needed(double first, double second) {
  Samples samples;
  while (!samples.are_enough()) samples.add(Seconds(samples.count() % 2 == 0 ? first : second));
  return samples.count();
}

TEST_CASE("the median and the spread ignore order and outliers") {
  Samples samples;
  for (const double time : {1000.0, 4.0, 3.0, 0.001, 5.0}) samples.add(Seconds(time));
  CHECK(samples.median() == Seconds(4));
  CHECK(samples.spread() == doctest::Approx(0.5));
  samples.add(Seconds(6));
  CHECK(samples.median() == Seconds(4.5));
}

TEST_CASE("noisy work is repeated more than steady work, and slow work less") {
  CHECK(runs_needed(10e-6, 10e-6) == 48);
  CHECK(runs_needed(0, 0) == 48);
  CHECK(runs_needed(10e-6, 10.3e-6) > 100);
  CHECK(runs_needed(10e-6, 10.3e-6) < 200);
  CHECK(runs_needed(10e-6, 20e-6) == 512);
  CHECK(runs_needed(2, 3) == 5);
}

TEST_CASE("a screening stops early, and earliest for what cannot win") {
  const auto runs_under = [](const StoppingRule& rule, Seconds each) {
    Samples samples;
    while (!samples.are_enough(rule)) samples.add(each);
    return samples.count();
  };
  const StoppingRule rule{.most_runs = 16, .fewest_of_slow_work = 3, .seconds_allowed = 0.015, .hopeless_us = 20'000};
  CHECK(runs_under(rule, Seconds(1e-5)) == 16);
  CHECK(runs_under(rule, Seconds(0.002)) == 8);
  CHECK(runs_under(rule, Seconds(0.019)) == 3);
  CHECK(runs_under(rule, Seconds(0.021)) == 2);
}

}  // namespace
}  // namespace gpukern
