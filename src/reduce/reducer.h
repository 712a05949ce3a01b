#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "driver/device.h"
#include "driver/module.h"
#include "reduce/launch_plan.h"
#include "reduce/operation.h"
#include "reduce/stream_scratch.h"

namespace gpukern {

struct ReduceCall {
  DeviceAddress input = 0;  // Aligned to one element.
  std::uint64_t length = 0;
  DeviceAddress answers = 0;  // Room for the operation's answer_count.
  std::uint64_t ddof = 0;     // A variance divides by the length less this.
};

// One variant of builtin:reduce, loaded into the current context. Once made, it never waits for the device, and is
// safe to use from many threads and on many streams at once.
class Reducer {
 public:
  Reducer(const Device& device, Reduction reduction, std::shared_ptr<const Module> module);
  Reducer(const Device& device, Reduction reduction, const std::string& cubin)
      : Reducer(device, reduction, std::make_shared<const Module>(cubin)) {}

  Reduction reduction() const { return reduction_; }
  const Geometry& geometry() const { return geometry_; }

  // Queues one launch.
  void enqueue(const ReduceCall& call, StreamHandle stream);

  // The same for a chunk that follows `first_index` elements, and gives the answers for all so far. Chunks share
  // `carry`, which has the geometry's slot_bytes, and must run in order.
  void enqueue_chunk(const ReduceCall& call, std::uint64_t first_index, DeviceAddress carry, StreamHandle stream);

 private:
  void enqueue_grid(LaunchPlan plan, const ReduceCall& call, std::uint64_t first_index, DeviceAddress carry,
                    StreamHandle stream);

  Reduction reduction_;
  unsigned multiprocessors_;
  std::shared_ptr<const Module> module_;
  std::array<Function, 4> kernels_;  // By ReduceKernel.
  Geometry geometry_;
  StreamScratch slots_;
};

}  // namespace gpukern
