// The conversation with a worker, which is started as `gpukern-worker LIBRARY BUILTINS child|orphan`.
//
//   conversation = <Greeting (>Job <Compilation)*
//   message      = as in util/messages.h, with a value coded as in util/codec.h
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "model/compilation.h"
#include "model/request.h"
#include "model/roots.h"
#include "nvrtc/toolchain.h"
#include "util/messages.h"

namespace gpukern {

struct Greeting {
  std::string version = GPUKERN_VERSION;
  Capabilities capabilities;
  Digest identity;                 // Of the files that it has loaded; see Installation.
  std::optional<Failure> failure;  // NVRTC could not be loaded.
  int process_id = 0;

  static auto fields(auto& self) {
    return std::tie(self.version, self.capabilities, self.identity, self.failure, self.process_id);
  }
};

struct Job {
  Request request;
  Roots roots;
  std::vector<std::string> command_line;

  static auto fields(auto& self) { return std::tie(self.request, self.roots, self.command_line); }
};

}  // namespace gpukern
