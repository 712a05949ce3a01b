#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include "driver/memory.h"
#include "driver/stream.h"

namespace gpukern {

// Zeroed device memory that is lent to any number of streams, for kernels that leave it zeroed. It is allocated once,
// and the host never waits for the device to get some. Safe to call from many threads.
class StreamScratch {
 public:
  // If more streams have such work in flight, the device holds one back until a part is free.
  static constexpr std::size_t kParts = 16;

  explicit StreamScratch(std::uint64_t bytes_per_part);

  // Calls `enqueue` with the address of `bytes` that the work it queues on `stream` has to itself.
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
    std::mutex mutex;  // Held from the wait for the event to its next recording.
    StreamEvent given_back{StreamEvent::Use::ordering};
    std::optional<std::uint64_t> last_stream;
    std::uint64_t last_turn = 0;
  };

  // Null for the first stream that asks. Most programs have only one, so it keeps the first part and needs no event.
  Part* part_for(std::uint64_t stream);

  DeviceMemory memory_;
  std::mutex mutex_;
  std::optional<std::uint64_t> first_stream_;
  std::array<Part, kParts - 1> parts_;
  std::uint64_t turn_ = 0;
};

}  // namespace gpukern
