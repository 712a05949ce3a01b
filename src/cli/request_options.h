#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "engine/backend.h"
#include "engine/targets.h"
#include "engine/workload.h"
#include "spec/inputs.h"

namespace gpukern {

// The part of a command line that says what to compile, and for which architectures.
struct RequestOptions {
  Inputs inputs;
  std::vector<std::string> arch;
  std::string emit;

  // Gives `command` its operands, these options and the compiler's.
  void add_to(Command& command);

  std::vector<Family> families() const;
  TargetChoice target_choice(Output unprefixed) const;
  Workload workload(Output unprefixed, Backend& backend) const;

 private:
  Inputs inputs_without_architectures() const;
};

}  // namespace gpukern
