#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "gpu/driver/memory.h"
#include "gpu/driver/stream.h"

namespace gpukern {

// Lends device memory to any number of streams and graphs. The memory starts zeroed, and keeps what kernels leave in
// it. It is safe to call from many threads.
//
// The streams' parts are allocated once, and the host never waits for the device to get one. If more streams have work
// in flight than there are parts, the device holds one back. A graph may later run on any stream, so it gets a part of
// its own while it is captured. That part serves another graph once this one and all its copies are destroyed.
class StreamScratch {
 public:
  using Enqueue = std::function<void(DeviceAddress)>;

  // This suits large parts. Most programs use one stream, and any others take turns with the second part.
  static constexpr std::size_t kFewParts = 2;

  // There must be at least two parts.
  StreamScratch(std::size_t parts, std::uint64_t bytes_per_part);

  // Calls `enqueue` with the address of a part. The work that it queues on `stream` has that part to itself.
  void lend(StreamHandle stream, const Enqueue& enqueue);

 private:
  struct Part {
    DeviceAddress address = 0;
    std::mutex mutex;  // It is held from the wait for `given_back` to that event's next recording.
    StreamEvent given_back{StreamEvent::Use::ordering};
    std::optional<std::uint64_t> last_stream;
    std::uint64_t last_turn = 0;
  };

  struct GraphPart {
    explicit GraphPart(std::uint64_t bytes);

    DeviceMemory memory;
    StreamEvent given_back{StreamEvent::Use::ordering};
    std::uint64_t capture = 0;
    StreamHandle stream = nullptr;
    std::weak_ptr<const void> graph;
  };

  Part& part_for(std::uint64_t stream);
  void lend_to_graph(StreamHandle stream, const Enqueue& enqueue);

  std::uint64_t bytes_per_part_;
  DeviceMemory memory_;
  std::mutex mutex_;
  std::vector<Part> parts_;
  std::uint64_t turn_ = 0;
  std::mutex graph_mutex_;
  std::list<GraphPart> graph_parts_;
};

}  // namespace gpukern
