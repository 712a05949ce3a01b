#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/action.h"
#include "base/outcome.h"
#include "tools/nvrtc/toolchains.h"

namespace gpukern::nvrtc {

// An NVRTC loaded into this process. A compile can hang, crash and exhaust memory, so only a worker does one.
class Library {
 public:
  // Throws a machine error.
  Library(const std::string& library, const std::string& builtins);
  ~Library();

  // The version and the architectures.
  Capabilities capabilities() const;

  // Gives the images or a failure. The output has the whole log and the lowered names, and a by-product only its image.
  Outcome compile(const Action& action, const std::vector<std::string>& command_line) const;

 private:
  struct Functions;
  std::unique_ptr<const Functions> nvrtc_;
};

}  // namespace gpukern::nvrtc
