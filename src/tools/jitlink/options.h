// nvJitLink's options: which of them gpukern caches, and how they follow from a compiler's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/target.h"

namespace gpukern::jitlink {

constexpr const char* kLtoOption = "-lto";
constexpr const char* kNoCacheOption = "-no-cache";

// Throws an input error unless the option is known to reach no file and to leave the target alone.
void check_option(const std::string& option);

// Takes out of a program's options those that name the target or turn the linker's cache off, and returns the target.
// Throws an input error if they name none, and as check_option() does for the others.
Target take_target(std::vector<std::string>& options);

// Returns the options that ask for the target.
std::vector<std::string> options_for(Target target);

// Returns the linker's options for a program whose sources have these. LTO IR does not hold all that its compile was
// told, such as --fmad=false, so the linker must be told again, as nvcc tells its own.
std::vector<std::string> options_following(const std::vector<std::string>& compiler_options);

// Returns the options that the driver's assembler needs beside PTX that was linked with these.
std::string assembler_options_after(const std::vector<std::string>& link_options);

// Returns whether the options ask for messages, which may then name the inputs.
bool asks_for_messages(const std::vector<std::string>& options);

}  // namespace gpukern::jitlink
