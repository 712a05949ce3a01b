#pragma once

#include <span>
#include <string>

#include "base/error.h"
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

// Throws a machine error unless a tool's runner was given `count` arguments.
inline void require_arguments(std::span<const std::string> arguments, std::size_t count) {
  if (arguments.size() != count)
    throw Error(ErrorKind::machine, "gpukern-worker was given other arguments than it takes");
}

}  // namespace gpukern
