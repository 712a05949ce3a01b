// The conversation with a worker, which is started as `gpukern-worker LIBRARY BUILTINS child|orphan`.
//
//   conversation = <Greeting (>Job <Compilation)*
//   message      = 8 bytes of length, then a value coded as in util/codec.h
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/compilation.h"
#include "model/request.h"
#include "model/roots.h"
#include "nvrtc/toolchain.h"
#include "util/descriptor.h"

namespace gpukern {

struct Greeting {
  std::string version = GPUKERN_VERSION;
  Capabilities capabilities;
  std::optional<Failure> failure;  // NVRTC could not be loaded.
  int process_id = 0;

  static auto fields(auto& self) { return std::tie(self.version, self.capabilities, self.failure, self.process_id); }
};

struct Job {
  Request request;
  Roots roots;
  std::vector<std::string> command_line;

  static auto fields(auto& self) { return std::tie(self.request, self.roots, self.command_line); }
};

// False if the other side has gone. Raises no SIGPIPE.
bool send_message(const Descriptor& socket, std::string_view message);

// Waits for a whole message. Nothing if the other side has gone.
std::optional<std::string> receive_message(const Descriptor& socket);

}  // namespace gpukern
