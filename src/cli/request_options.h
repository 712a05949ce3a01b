#pragma once

#include <string>
#include <vector>

#include "batch/input_workload.h"
#include "cli/command.h"

namespace gpukern {

// The part of a command line that says what to compile, and for which architectures.
struct RequestOptions {
  Inputs inputs;
  std::vector<std::string> arch;
  std::string emit;
  std::string einsum;
  std::string shapes;
  std::string strides;

  enum class Purpose { building, running };

  // Gives `command` its operands, these options and the compiler's.
  void add_to(Command& command, Purpose purpose = Purpose::building);

  // Whether any option was given, beyond the inputs themselves.
  bool says_what_to_compile() const;

  std::vector<Family> families() const;
  TargetChoice target_choice(Output unprefixed) const;
  std::unique_ptr<const Workload> workload(Output unprefixed, Backend& backend,
                                           TunedExtras extras = TunedExtras::left_out) const;

 private:
  // With the architectures taken out of its options, and the contraction put into its values.
  Inputs resolved_inputs() const;
};

}  // namespace gpukern
