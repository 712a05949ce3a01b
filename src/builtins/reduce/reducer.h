// Launches the built-in reductions on arrays that lie on the device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "builtins/reduce/launch_plan.h"
#include "builtins/reduce/operation.h"
#include "gpu/driver/device.h"
#include "gpu/driver/memory.h"
#include "gpu/driver/module.h"
#include "gpu/driver/stream.h"

namespace gpukern {

// Lends zeroed device memory to any number of streams, for kernels that leave it zeroed. The memory is allocated once,
// and the host never waits for the device to get some. It is safe to call from many threads.
class StreamScratch {
 public:
  // If more streams than this have such work in flight, the device holds one back until a part is free.
  static constexpr std::size_t kParts = 16;

  explicit StreamScratch(std::uint64_t bytes_per_part);

  // Calls `enqueue` with the address of `bytes` zeroed bytes. The work that it queues on `stream` has them to itself.
  template <typename Enqueue>
  void lend(std::uint64_t bytes, StreamHandle stream, Enqueue enqueue) {
    const std::optional<std::uint64_t> identity = identity_of(stream);
    if (!identity) return enqueue(GraphMemory(bytes, stream).address());  // A graph may later run on any stream.
    Part* const part = part_for(*identity);
    if (part == nullptr) return enqueue(memory_.address());

    const std::lock_guard lock(part->mutex);
    part->given_back.hold_back(stream);
    enqueue(part->address);
    part->given_back.record(stream);
  }

 private:
  struct Part {
    DeviceAddress address = 0;
    std::mutex mutex;  // It is held from the wait for `given_back` to that event's next recording.
    StreamEvent given_back{StreamEvent::Use::ordering};
    std::optional<std::uint64_t> last_stream;
    std::uint64_t last_turn = 0;
  };

  // Returns null for the first stream that asks. Most programs have only one stream, so that one keeps the first part
  // of the memory and needs no event.
  Part* part_for(std::uint64_t stream);

  DeviceMemory memory_;
  std::mutex mutex_;
  std::optional<std::uint64_t> first_stream_;
  std::array<Part, kParts - 1> parts_;
  std::uint64_t turn_ = 0;
};

// The arguments of one reduction.
struct ReduceCall {
  DeviceAddress input = 0;  // It must be aligned to the size of an element.
  std::uint64_t length = 0;
  DeviceAddress answers = 0;  // It must have room for the operation's answer_count() answers.
  std::uint64_t ddof = 0;     // A variance divides by the length less this.
};

// One variant of builtin:reduce, loaded into the current context. Once it is made, it never waits for the device, and
// is safe to use from many threads and on many streams at once.
class Reducer {
 public:
  Reducer(const Device& device, Reduction reduction, std::shared_ptr<const Module> module);
  Reducer(const Device& device, Reduction reduction, const std::string& cubin)
      : Reducer(device, reduction, std::make_shared<const Module>(cubin)) {}

  Reduction reduction() const { return reduction_; }
  const Geometry& geometry() const { return geometry_; }

  // Queues the reduction of a whole input, as one launch.
  void enqueue(const ReduceCall& call, StreamHandle stream);

  // Queues the reduction of a chunk that follows `first_index` elements. Its answers cover all the elements so far. The
  // chunks of an input must run in order and share `carry`, which is device memory of the geometry's slot_bytes.
  void enqueue_chunk(const ReduceCall& call, std::uint64_t first_index, DeviceAddress carry, StreamHandle stream);

 private:
  void enqueue_grid(LaunchPlan plan, const ReduceCall& call, std::uint64_t first_index, DeviceAddress carry,
                    StreamHandle stream);

  Reduction reduction_;
  unsigned multiprocessors_;
  std::shared_ptr<const Module> module_;
  std::array<Function, 4> kernels_;  // They are in the order of ReduceKernel.
  Geometry geometry_;
  StreamScratch slots_;
};

}  // namespace gpukern
