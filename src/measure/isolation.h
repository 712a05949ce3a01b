// A kernel's fault spoils the GPU for its whole process, and only the end of that process stops a kernel that hangs.
// So kernels that nobody has vouched for run in a child process.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "model/compilation.h"
#include "util/units.h"

namespace gpukern {

struct JobOutcome {
  std::string output;
  std::optional<Failure> failure;

  static auto fields(auto& self) { return std::tie(self.output, self.failure); }
};

// Calls `job` with each index below `count`, in order, in a fork of this process. A job that throws, crashes or runs
// out a Watchdog fails, and the rest go on in a new fork. This process must have one thread, and must not have started
// the GPU's driver. What a job prints, as with a kernel's printf, goes to standard error.
std::vector<JobOutcome> run_isolated(std::size_t count, const std::function<std::string(std::size_t)>& job);

// Inside such a job: ends it if `patience` passes without a call to reset().
class Watchdog {
 public:
  explicit Watchdog(Seconds patience) : patience_(patience) { reset(); }
  ~Watchdog();
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  void reset() const;

 private:
  Seconds patience_;
};

}  // namespace gpukern
