// The first pass over a command line. It finds the command, and takes out the compiler's options, whose spellings
// (-lineinfo, -DW=4, -Xptxas -v) no general parser could tell from clusters of short options.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace gpukern {

struct ChosenCommand {
  const Command* command;
  std::string path;                // "gpukern cache stats"
  std::vector<std::string> words;  // Its own options and operands.
};

// Options in `common` may stand before the command's name. Reads any options files, and hands the compiler's
// words to the command. Throws an input error, with the nearest spelling, for an unknown command or option.
ChosenCommand choose_command(const Command& root, const std::vector<Option>& common, std::vector<std::string> words);

}  // namespace gpukern
