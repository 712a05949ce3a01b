// Turns an action into what nvcc is run with.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "base/roots.h"
#include "base/target.h"

namespace gpukern::nvcc {

// The host compiler finds the action's in-memory headers here, and the files that include its forced ones.
constexpr std::string_view kMemoryFolder = "/.gpukern/memory";
constexpr std::string_view kForcedFolder = "/.gpukern/forced";

// nvcc would hand macros and paths to a shell, with quoting that lets a $ or a ` through. So they go to the host
// compiler in a file, in the order that nvcc gives them, and no text of the user's is ever part of a command.
struct CommandLine {
  std::vector<std::string> options;  // These are for nvcc. They lack the target, the input and the output.
  std::string host_options;          // This is the content of that file.
  std::vector<std::string> variables;
};

// Throws an input error if the action holds anything that safe_options.h refuses.
CommandLine command_line_for(const Action& action, const Roots& roots);

// Returns the options that ask for `target`. LTO IR is then one of the files that --keep keeps, and not the output.
std::vector<std::string> options_for(Target target, Arch virtual_arch);

// Returns the name of the program's file as nvcc is told it, with nothing in it that a shell would read.
std::string program_name_of(const Action& action);

// Returns whether a shell takes the text as it is between double quotes.
bool is_safe_in_quotes(std::string_view text);

}  // namespace gpukern::nvcc
