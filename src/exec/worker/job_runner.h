#pragma once

#include <string>

#include "base/outcome.h"
#include "exec/protocol.h"

namespace gpukern {

// A tool's side of a worker. It holds the loaded program. Its constructor throws a machine error if it cannot load the
// program.
class JobRunner {
 public:
  virtual ~JobRunner() = default;

  // Returns the details of the worker's greeting.
  virtual std::string details() const = 0;

  // Runs one job. Whatever goes wrong is a failure in the outcome.
  virtual Outcome run(const Job& job) = 0;

  // Removes whatever a job has outside this process, which is about to end. Another thread calls this, at any time.
  virtual void abandon() {}
};

}  // namespace gpukern
