#pragma once

#include "worker/observer.h"

namespace gpukern {

// While one of these lives, the C library calls through which NVRTC reaches headers go to `observer`. The worker
// defines those functions and exports them (hooks.list), so the loader binds NVRTC to them.
class Hooks {
 public:
  explicit Hooks(Observer& observer);
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;
  ~Hooks();
};

}  // namespace gpukern
