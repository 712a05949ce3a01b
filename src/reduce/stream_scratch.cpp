#include "reduce/stream_scratch.h"

#include <algorithm>
#include <utility>

namespace gpukern {

StreamScratch::StreamScratch(std::uint64_t bytes_per_part) : memory_(kParts * bytes_per_part) {
  DeviceAddress address = memory_.address();
  for (Part& part : parts_) part.address = address += bytes_per_part;
  const Stream stream;
  memory_.fill(0, stream.handle());
  synchronize(stream.handle());
}

// Any part would be right, since its event orders the work. This one is the least likely to hold the stream back.
StreamScratch::Part* StreamScratch::part_for(std::uint64_t stream) {
  const std::lock_guard lock(mutex_);
  if (!first_stream_) first_stream_ = stream;
  if (first_stream_ == stream) return nullptr;

  auto* part = std::ranges::find(parts_, stream, &Part::last_stream);
  if (part == parts_.end()) {
    part = std::ranges::min_element(
        parts_, {}, [](const Part& one) { return std::pair(!one.given_back.is_reached(), one.last_turn); });
  }
  part->last_stream = stream;
  part->last_turn = ++turn_;
  return part;
}

}  // namespace gpukern
