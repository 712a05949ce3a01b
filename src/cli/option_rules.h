// Makes sure that each of gpukern's own options on a command line has an effect. Variables of the environment are not
// judged, since they are set for many commands at once.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace gpukern {

struct GivenOption {
  const Option* option;
  std::string value;  // This is empty for a switch.
};

// Throws an input error for an option that would be ignored: a setting that the command has no use for, an empty value,
// a second value for an option that holds one, or an option that another one overrules.
void refuse_ignored_options(const Command& command, const std::string& path, const std::vector<GivenOption>& given,
                            bool has_operands);

}  // namespace gpukern
