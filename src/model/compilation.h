#pragma once

#include <optional>
#include <string>
#include <tuple>

#include "model/artifact.h"
#include "model/dependencies.h"
#include "util/error.h"

namespace gpukern {

// An Error as a plain value, which can cross from one process to another.
struct Failure {
  ErrorKind kind = ErrorKind::kernel;
  std::string cause;  // Empty if the compiler's log says it all.
  std::string fix;

  static Failure of(const Error& error) { return {error.kind(), error.cause(), error.fix()}; }
  Error error() const { return {kind, cause, fix}; }

  static auto fields(auto& self) { return std::tie(self.kind, self.cause, self.fix); }
};

// What one run of the compiler did. After a failure the artifact holds only the logs.
struct Compilation {
  Artifact artifact;
  Dependencies dependencies;
  std::optional<Failure> failure;
  std::string unrepeatable;  // Why the same inputs might give another output; empty if they cannot.

  static auto fields(auto& self) { return std::tie(self.artifact, self.dependencies, self.failure, self.unrepeatable); }
};

}  // namespace gpukern
