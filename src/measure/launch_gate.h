#pragma once

#include <functional>

#include "driver/memory.h"
#include "driver/module.h"

namespace gpukern {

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

}  // namespace gpukern
