#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "base/roots.h"
#include "base/tool.h"

namespace gpukern {

// Says what a log shows of a line: the source as it was written, or what a separate preprocessor made of it.
enum class Quoting { source, preprocessed };

// Cuts a log into its messages, and puts the user's own files and lines in place of those that the compiler names.
std::vector<Diagnostic> read_diagnostics(std::string_view log, const Action& action, const Roots& roots,
                                         Quoting quoting = Quoting::source);

// Completes the review of a compile that has succeeded, with its warnings and the assembler's options.
void add_what_success_tells(Review& review, const Action& action, const Outcome& outcome);

// The assembler's log has this if a whole program calls a function that it lacks. The failure says what to do.
constexpr std::string_view kUndefinedFunction = ": Unresolved extern function";
Failure failure_of_undefined_function();

}  // namespace gpukern
