#pragma once

#include <cstdint>
#include <string>

#include "pool/protocol.h"
#include "util/child_process.h"
#include "util/fork.h"
#include "util/units.h"

namespace gpukern {

// For one compile.
struct CompileLimits {
  Seconds time = std::chrono::minutes(20);
  std::uint64_t memory_bytes = 8 * kGibibyte;
};

// An orphan is no child of this process, so a program that waits for all its children does not wait for it. The price
// is that how it crashed stays unknown.
enum class Kinship { child, orphan };

std::string worker_program();

// A process that has one NVRTC loaded. It ends when this is destroyed, or when this process ends in any way.
class Worker {
 public:
  // Throws a machine error if the process cannot start or cannot load NVRTC.
  Worker(const Installation& installation, Kinship kinship);

  const Capabilities& capabilities() const { return capabilities_; }
  std::uint64_t resident_bytes() const { return process_.resident_bytes(); }

  // Whether it is still there, between two jobs.
  bool is_waiting();

  // Throws a kernel error if the process crashes or passes a limit. It is then of no further use.
  Compilation compile(const Job& job, const CompileLimits& limits);

 private:
  std::string await_reply(const CompileLimits& limits);
  Error crash();

  ChildProcess process_;
  KeptFromChildren socket_guard_{process_.socket().number()};
  KeptFromChildren output_guard_{process_.output().number()};
  Capabilities capabilities_;
};

}  // namespace gpukern
