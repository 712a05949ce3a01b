#pragma once

#include <set>
#include <string>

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

// Every environment variable that this process has asked for so far. NVRTC asks for some only once in a process.
std::set<std::string> variables_asked_for();

}  // namespace gpukern
