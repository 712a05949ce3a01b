#pragma once

#include "driver/device.h"

namespace gpukern {

// Makes a device's primary context, the one that the CUDA runtime uses too, current on this thread while it lives.
// Memory, modules, streams and events belong to the context that is current, and must be destroyed before it.
class Context {
 public:
  explicit Context(const Device& device);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

 private:
  int device_handle_ = 0;
};

}  // namespace gpukern
