// Tells people and programs what the commands and their options are.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/output/console.h"

namespace gpukern {

// Returns the text of --help. `path` is written as in "gpukern cache stats".
std::string help_text(const Command& command, const std::string& path, const std::vector<Option>& common);

// `gpukern __describe` prints every command and option as JSON, from which tools/manual writes man/ and completions/.
void print_description(Console& console, const Command& root, const std::vector<Option>& common);

}  // namespace gpukern
