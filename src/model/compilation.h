#pragma once

#include <optional>
#include <string>
#include <string_view>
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

// Why a verbatim request is unrepeatable, if compiling it under its real names would mend that.
constexpr std::string_view kShowsHiddenNames = "its code depends on the paths of its files";

// What one run of the compiler did. After a failure the artifact holds only the logs.
struct Compilation {
  Artifact artifact;
  Dependencies dependencies;
  std::optional<Failure> failure;
  std::string unrepeatable;  // Why the same inputs might give another output; empty if they cannot.

  static auto fields(auto& self) { return std::tie(self.artifact, self.dependencies, self.failure, self.unrepeatable); }
};

}  // namespace gpukern
