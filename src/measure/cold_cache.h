#pragma once

#include "driver/device.h"
#include "driver/memory.h"
#include "driver/module.h"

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

}  // namespace gpukern
