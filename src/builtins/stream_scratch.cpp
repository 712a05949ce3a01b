#include "builtins/stream_scratch.h"

#include <algorithm>
#include <utility>

namespace gpukern {
namespace {

void zero(const DeviceMemory& memory) {
  const Stream stream;
  memory.fill(0, stream.handle());
  synchronize(stream.handle());
}

}  // namespace

StreamScratch::GraphPart::GraphPart(std::uint64_t bytes) : memory(bytes) { zero(memory); }

StreamScratch::StreamScratch(std::size_t parts, std::uint64_t bytes_per_part)
    : bytes_per_part_(bytes_per_part), memory_(parts * bytes_per_part), parts_(parts) {
  for (std::size_t index = 0; index < parts; ++index)
    parts_[index].address = memory_.address() + index * bytes_per_part;
  zero(memory_);
}

void StreamScratch::lend(StreamHandle stream, const Enqueue& enqueue) {
  const std::optional<std::uint64_t> identity = identity_of(stream);
  if (!identity) return lend_to_graph(stream, enqueue);
  Part& part = part_for(*identity);
  const std::lock_guard lock(part.mutex);
  if (&part == &parts_.front()) return enqueue(part.address);
  part.given_back.hold_back(stream);
  enqueue(part.address);
  part.given_back.record(stream);
}

// Most programs have only one stream, so the first to ask keeps the first part, and needs no event. Any other part
// would be right for any stream, since its event orders the work. This one is the least likely to hold the stream back.
StreamScratch::Part& StreamScratch::part_for(std::uint64_t stream) {
  const std::lock_guard lock(mutex_);
  if (!parts_.front().last_stream) parts_.front().last_stream = stream;
  auto part = std::ranges::find(parts_, stream, &Part::last_stream);
  if (part == parts_.end()) {
    part = std::ranges::min_element(parts_.begin() + 1, parts_.end(), {}, [](const Part& one) {
      return std::pair(!one.given_back.is_reached(), one.last_turn);
    });
  }
  part->last_stream = stream;
  part->last_turn = ++turn_;
  return *part;
}

void StreamScratch::lend_to_graph(StreamHandle stream, const Enqueue& enqueue) {
  const Capture capture(stream);
  const std::lock_guard lock(graph_mutex_);
  auto part = std::ranges::find_if(
      graph_parts_, [&](const GraphPart& one) { return one.capture == capture.id() && one.stream == stream; });
  if (part != graph_parts_.end()) {
    part->given_back.hold_back(stream);  // The application may have cut the stream's own order.
  } else {
    part = std::ranges::find_if(graph_parts_, [](const GraphPart& one) { return one.graph.expired(); });
    if (part == graph_parts_.end()) part = graph_parts_.emplace(part, bytes_per_part_);
    part->graph = capture.watch_graph();
    part->capture = capture.id();
    part->stream = stream;
  }
  enqueue(part->memory.address());
  part->given_back.record(stream);
}

}  // namespace gpukern
