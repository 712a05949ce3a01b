#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "driver/memory.h"

namespace gpukern {

// Zeroed device memory for each of the first few streams that ask. Work on one stream runs in order, so if each kernel
// leaves the memory zeroed, the next can use it with no launch or wait in between. Safe to call from many threads.
class StreamScratch {
 public:
  static constexpr std::size_t kStreams = 16;

  explicit StreamScratch(std::uint64_t bytes_per_stream);

  // Nothing if other streams have it all, or if this one is recording a graph.
  std::optional<DeviceAddress> find(StreamHandle stream);

 private:
  std::uint64_t bytes_per_stream_;
  DeviceMemory memory_;
  std::mutex mutex_;
  std::vector<std::uint64_t> owners_;
};

}  // namespace gpukern
