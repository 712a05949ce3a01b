// A kernel's fault spoils the GPU for its whole process, and only the end of that process stops a kernel that hangs.
// So kernels that nobody has vouched for run in a child process.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "base/error.h"
#include "base/units.h"

namespace gpukern {

struct JobOutcome {
  std::string output;
  std::optional<Failure> failure;

  static auto fields(auto& self) { return std::tie(self.output, self.failure); }
};

// Does jobs, one at a time, in a copy of this process as it was when this was made. The process must then have one
// thread, and must not have started the GPU's driver; later it may do either.
class Isolation {
 public:
  using Work = std::function<std::string(const std::string& input)>;

  explicit Isolation(const Work& work);
  Isolation(const Isolation&) = delete;
  Isolation& operator=(const Isolation&) = delete;
  ~Isolation();

  // A job that throws, crashes or runs out a Watchdog fails, and the next gets a fresh copy. What it prints, as with a
  // kernel's printf, goes to baseline error.
  JobOutcome run(const std::string& input);

 private:
  class Fork;

  std::unique_ptr<Fork> keeper_;  // It does no job itself, so that it can always fork one who does.
};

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
