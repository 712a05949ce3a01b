// Answers `gpukern __complete COUNT WORD...`, which the scripts of completions/ call. The words are those of the line
// after "gpukern", unquoted, and COUNT of them stand before the one that is being typed.
//
//   answer = "names" LF                      a command or an option goes here, which the script knows itself
//          | "program" LF COUNT LF           another program's line starts after this many of the words
//          | paths LF kept LF (word LF)*     each word, or path, goes after `kept`, a start of what is typed
//   paths  = "none" | "files" | "folders"
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/invocation.h"

namespace gpukern {

// Returns the answer. `arguments` are COUNT and the words. A mistake in them only leads to fewer suggestions.
std::string complete(const Command& root, const std::vector<Option>& common, const Invocation& invocation,
                     std::span<const std::string> arguments);

}  // namespace gpukern
