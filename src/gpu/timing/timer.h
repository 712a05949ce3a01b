// Times work on the GPU, so that neither the host's delays nor an earlier run's data in the L2 cache affect the result.
#pragma once

#include <functional>
#include <optional>

#include "gpu/driver/device.h"
#include "gpu/driver/memory.h"
#include "gpu/driver/module.h"
#include "gpu/driver/stream.h"
#include "gpu/timing/samples.h"
#include "gpu/timing/throttle.h"

namespace gpukern {

// Empties the L2 cache by reading a buffer several times its size. Writing one would empty it too, but would leave
// dirty lines, and the next kernel would be charged for writing them back.
class ColdCache {
 public:
  ColdCache(const Device& device, StreamHandle stream);

  // Queues the eviction.
  void evict() const;

 private:
  StreamHandle stream_;
  Module module_;
  Function read_buffer_;
  DeviceMemory buffer_;
};

// Holds a stream back while the host queues work, so that the device then runs it without waiting for the host.
class LaunchGate {
 public:
  explicit LaunchGate(StreamHandle stream);

  // Calls `enqueue` with the stream held, releases it and waits for it to drain. Returns false if the gate gave way
  // first, as it does after a quarter of a second: work that waits for the device would otherwise never return.
  bool run(const std::function<void()>& enqueue) const;

 private:
  StreamHandle stream_;
  Module module_;
  Function wait_at_gate_;
  MappedMemory flags_;
};

// What the L2 cache holds when a run starts: nothing of use, or what the run before left there.
enum class CacheState { cold, warm };

// Measures the device time of work on one stream.
class Timer {
 public:
  using Enqueue = std::function<void()>;

  Timer(const Device& device, StreamHandle stream, CacheState cache = CacheState::cold);

  // Times the work that `work` queues on the stream. `work` is called many times, first for a run that is not timed.
  // `prepare` is called before each run, and what it queues is not timed. Returns nothing if launches block, as they do
  // under a profiler or CUDA_LAUNCH_BLOCKING, since the times would include the host's.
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
