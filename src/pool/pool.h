#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "pool/turns.h"
#include "pool/worker.h"

namespace gpukern {

// Keeps workers alive between compiles, since a fresh one takes three times as long over a small kernel. Each calling
// thread gets a worker of its own, and waits its turn if `most_at_once` are busy.
class Pool {
 public:
  Pool(const CompileLimits& limits, unsigned most_at_once, Kinship kinship)
      : limits_(limits), kinship_(kinship), most_idle_(most_at_once), turns_(most_at_once) {}

  // Loads an NVRTC, asks it what it supports, and tests whether its file calls can be seen. Throws a machine error.
  Capabilities probe(const Installation& installation);

  // A crash or a passed limit is a failure of this compile alone. Throws a machine error if no worker can start.
  Compilation compile(const Request& request, const Roots& roots, const Toolchain& toolchain);

 private:
  std::unique_ptr<Worker> take(const Digest& habit, const Installation& installation);
  void give_back(std::unique_ptr<Worker> worker, const Digest& habit, const Toolchain& toolchain);

  CompileLimits limits_;
  Kinship kinship_;
  std::size_t most_idle_;
  Turns turns_;
  std::mutex mutex_;
  std::vector<std::pair<Digest, std::unique_ptr<Worker>>> idle_;  // The longest idle first.
};

}  // namespace gpukern
