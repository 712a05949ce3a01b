#pragma once

#include <functional>
#include <optional>

#include "driver/device.h"
#include "driver/stream.h"
#include "measure/cold_cache.h"
#include "measure/launch_gate.h"
#include "measure/samples.h"
#include "measure/throttle.h"
#include "measure/timing.h"

namespace gpukern {

// What the L2 cache holds when a run starts: nothing of use, or what the run before left there.
enum class CacheState { cold, warm };

// Measures the device time of work on one stream.
class Timer {
 public:
  using Enqueue = std::function<void()>;

  Timer(const Device& device, StreamHandle stream, CacheState cache = CacheState::cold);

  // `work` queues the work on the stream. It is called many times, first for a run that is not timed. `prepare` is
  // called before each run, and what it queues is not timed. There is no result where launches block, as under a
  // profiler or CUDA_LAUNCH_BLOCKING, since the times would include the host's.
  std::optional<Timing> measure(
      const Enqueue& work, const Enqueue& prepare = [] {}, const StoppingRule& rule = {}) const;

 private:
  StreamHandle stream_;
  std::optional<ColdCache> cold_cache_;
  LaunchGate gate_;
  ThrottleSensor throttle_;
  StreamEvent start_;
  StreamEvent stop_;
};

}  // namespace gpukern
