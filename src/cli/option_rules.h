// Makes sure that each of the tool's own options on a command line has an effect. Variables of the environment are not
// judged, since they are set for many commands at once.
#pragma once

#include <string_view>
#include <vector>

#include "cli/words.h"

namespace gpukern {

// Whether the command at `path`, such as "gpukern cache stats", has a use for one of the options that commands share.
bool uses_setting(std::string_view path, const Option& setting);

// Throws an input error for an option that would be ignored: a setting that the command has no use for, an empty value,
// a second value for an option that holds one, or an option that another one overrules.
void refuse_ignored_options(const ChosenCommand& chosen, const std::vector<Option>& common);

}  // namespace gpukern
