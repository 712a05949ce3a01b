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

// What a job returned, or why it failed.
struct JobOutcome {
  std::string output;
  std::optional<Failure> failure;

  static auto fields(auto& self) { return std::tie(self.output, self.failure); }
};

// Runs jobs, one at a time, in a copy of this process as it was when the Isolation was made. At that moment the process
// must have one thread, and must not have started the GPU's driver. Later it may start threads and the driver.
class Isolation {
 public:
  using Work = std::function<std::string(const std::string& input)>;

  explicit Isolation(const Work& work);
  Isolation(const Isolation&) = delete;
  Isolation& operator=(const Isolation&) = delete;
  ~Isolation();

  // Calls the work with `input` in the copy. A job that throws, crashes or is ended by a Watchdog fails, and the next
  // job gets a fresh copy. What a job prints, as with a kernel's printf, goes to standard error.
  JobOutcome run(const std::string& input);

 private:
  class Fork;

  std::unique_ptr<Fork> keeper_;  // This child runs no job itself, so that it can always fork a fresh one that does.
};

// Ends the job in which it is made if `patience` passes without a call to reset(). Use it only in an Isolation's job.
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
