#include "gpu/timing/timer.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/units.h"
#include "gpu/driver/stream.h"

namespace gpukern {
namespace {

// Each thread loads 16 bytes. The buffer holds zeros, so the store never runs: it only keeps the load alive.
// Written as PTX, so that measuring needs no compiler and adds nothing to the cache.
constexpr const char* kReadBuffer = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry read_buffer(.param .u64 buffer) {
  .reg .u32 block, threads, thread;
  .reg .u64 address, low, high;
  .reg .pred nonzero;
  mov.u32 block, %ctaid.x;
  mov.u32 threads, %ntid.x;
  mov.u32 thread, %tid.x;
  mad.lo.u32 thread, block, threads, thread;
  ld.param.u64 address, [buffer];
  mad.wide.u32 address, thread, 16, address;
  ld.global.v2.u64 {low, high}, [address];
  or.b64 low, low, high;
  setp.ne.u64 nonzero, low, 0;
  @nonzero st.global.u64 [address], 0;
}
)";

constexpr unsigned kThreads = 512;
constexpr std::uint64_t kBytesPerBlock = std::uint64_t{16} * kThreads;

// Replacement is not strictly least-recently-used, so one cache's worth would leave survivors.
constexpr std::uint64_t kCacheSizesRead = 4;

struct Flags {
  std::atomic<std::uint32_t> open = 0;      // Set by the host.
  std::atomic<std::uint32_t> gave_way = 0;  // Set by the device.
};

constexpr const char* kWaitAtGate = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry wait_at_gate(.param .u64 flags) {
  .reg .u32 open;
  .reg .u64 address, now, deadline;
  .reg .pred is_open, in_time;
  ld.param.u64 address, [flags];
  mov.u64 now, %globaltimer;
  add.u64 deadline, now, 250000000;
poll:
  ld.volatile.u32 open, [address];
  setp.ne.u32 is_open, open, 0;
  @is_open ret;
  mov.u64 now, %globaltimer;
  setp.lt.u64 in_time, now, deadline;
  @in_time bra poll;
  st.volatile.u32 [address + 4], 1;
}
)";

// A busy host can be late for the gate once. If it keeps happening, launches block and the gate is of no use.
constexpr int kGateFailuresInARow = 3;

// A launch's cost depends on how many came before it, with a period of four: on an H100, two launches in a row differ
// by a microsecond between phases. An extra launch after every fourth run gives each phase four runs of sixteen.
constexpr std::size_t kLaunchPhases = 4;

constexpr std::size_t kRunsPerThrottleReading = 16;

double microseconds(Seconds time) { return time.count() * 1e6; }

}  // namespace

ColdCache::ColdCache(const Device& device, StreamHandle stream)
    : stream_(stream),
      module_(kReadBuffer),
      read_buffer_(module_.function("read_buffer")),
      buffer_(kCacheSizesRead * std::max(device.l2_bytes, kMebibyte)) {
  buffer_.fill(0, stream_);
}

void ColdCache::evict() const {
  const auto blocks = static_cast<unsigned>(buffer_.bytes() / kBytesPerBlock);
  read_buffer_.launch(LaunchShape::linear(blocks, kThreads), stream_, buffer_.address());
}

LaunchGate::LaunchGate(StreamHandle stream)
    : stream_(stream), module_(kWaitAtGate), wait_at_gate_(module_.function("wait_at_gate")), flags_(sizeof(Flags)) {}

bool LaunchGate::run(const std::function<void()>& enqueue) const {
  Flags& flags = *new (flags_.on_host()) Flags;
  wait_at_gate_.launch({}, stream_, flags_.on_device());
  enqueue();
  flags.open = 1;
  synchronize(stream_);
  return flags.gave_way == 0;
}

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
