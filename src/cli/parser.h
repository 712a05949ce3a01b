#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/words.h"

namespace gpukern {

// Gives each word to its option's taker. Returns the text to print instead of running the command, if the words ask for
// help or the version. Throws an input error.
std::optional<std::string> parse_words(const ChosenCommand& chosen, const std::vector<Option>& common);

}  // namespace gpukern
