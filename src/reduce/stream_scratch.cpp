#include "reduce/stream_scratch.h"

#include <algorithm>

#include "driver/stream.h"

namespace gpukern {

StreamScratch::StreamScratch(std::uint64_t bytes_per_stream)
    : bytes_per_stream_(bytes_per_stream), memory_(kStreams * bytes_per_stream) {
  const Stream stream;
  memory_.fill(0, stream.handle());
  synchronize(stream.handle());
}

std::optional<DeviceAddress> StreamScratch::find(StreamHandle stream) {
  const auto identity = identity_of(stream);
  if (!identity) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const std::size_t place = std::ranges::find(owners_, *identity) - owners_.begin();
  if (place == kStreams) return std::nullopt;
  if (place == owners_.size()) owners_.push_back(*identity);
  return memory_.address() + place * bytes_per_stream_;
}

}  // namespace gpukern
