#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "pool/worker.h"

namespace gpukern {

// Keeps workers alive between compiles, since a fresh one takes three times as long over a small kernel. Each calling
// thread gets a worker of its own, so the callers decide how many run at once.
class Pool {
 public:
  explicit Pool(const CompileLimits& limits) : limits_(limits) {}

  // Loads an NVRTC, asks it what it supports, and tests whether its file calls can be seen. Throws a machine error.
  Capabilities probe(const Installation& installation);

  // A crash or a passed limit is a failure of this compile alone. Throws a machine error if no worker can start.
  Compilation compile(const Request& request, const Roots& roots, const Toolchain& toolchain);

 private:
  std::unique_ptr<Worker> take(const Installation& installation);
  void give_back(std::unique_ptr<Worker> worker, const Toolchain& toolchain);

  CompileLimits limits_;
  std::mutex mutex_;
  std::vector<std::pair<Digest, std::unique_ptr<Worker>>> idle_;
};

}  // namespace gpukern
