#include "measure/timer.h"

namespace gpukern {
namespace {

// A busy host can be late for the gate once. If it keeps happening, launches block and the gate is of no use.
constexpr int kGateFailuresInARow = 3;

// A launch's cost depends on how many came before it, with a period of four: on an H100, two launches in a row differ
// by a microsecond between phases. An extra launch after every fourth run gives each phase four runs of sixteen.
constexpr std::size_t kLaunchPhases = 4;

constexpr std::size_t kRunsPerThrottleReading = 16;

double microseconds(Seconds time) { return time.count() * 1e6; }

}  // namespace

Timer::Timer(const Device& device, StreamHandle stream, CacheState cache)
    : stream_(stream), gate_(stream), throttle_(device) {
  if (cache == CacheState::cold) cold_cache_.emplace(device, stream);
}

std::optional<Timing> Timer::measure(const Enqueue& work, const Enqueue& prepare, const StoppingRule& rule) const {
  const auto work_between_events = [&] {
    start_.record(stream_);
    work();
    stop_.record(stream_);
  };
  // The driver loads a kernel at its first launch, and may wait for the device to do so.
  prepare();
  work_between_events();
  synchronize(stream_);

  Samples samples;
  ThrottleSensor::Reasons reasons = 0;
  int gate_failures = 0;
  while (!samples.are_enough(rule)) {
    if (samples.count() % kLaunchPhases == 0) gate_.run([] {});
    prepare();
    if (cold_cache_) cold_cache_->evict();
    gate_failures = gate_.run(work_between_events) ? 0 : gate_failures + 1;
    if (gate_failures == kGateFailuresInARow) return std::nullopt;
    if (gate_failures > 0) continue;
    samples.add(stop_.since(start_));
    if (samples.count() % kRunsPerThrottleReading == 0 || samples.are_enough(rule)) reasons |= throttle_.read();
  }
  return Timing{.median_us = microseconds(samples.median()),
                .lower_quartile_us = microseconds(samples.quantile(0.25)),
                .upper_quartile_us = microseconds(samples.quantile(0.75)),
                .runs = samples.count(),
                .throttling = ThrottleSensor::describe(reasons)};
}

}  // namespace gpukern
