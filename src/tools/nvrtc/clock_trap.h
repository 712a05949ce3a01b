// The clock trap shows whether a compile expands __DATE__ or __TIME__, however the name is spelled. NVRTC's list of
// names (references.h) shows that too, but it makes a compile with CUB take a sixth longer, and the trap costs nothing.
//
// NVRTC cuts both macros out of the text that ctime() returns, and puts quotes around them. The worker gives it a text
// that closes the quotes and names a macro, and that macro asks for a file. If NVRTC asks for the file, the trap is
// sprung. The outcome is then thrown away, and the job runs again with the real clock and the list of names.
#pragma once

#include <string_view>

namespace gpukern::nvrtc {

// This stands for a text such as "Fri Dec 25 12:07:47 2026\n". __DATE__ becomes "" __GK "   ", and __TIME__ "" __GK "".
constexpr const char* kClockTrapText = "    \" __GK \" __GK \" \"   \n";

constexpr std::string_view kClockTrapMacro = "__GK";
constexpr std::string_view kClockTrapFile = "/.gpukern/clock";

// A job sets the trap by having this option.
constexpr std::string_view kClockTrapOption = "-D__GK=__has_include(\"/.gpukern/clock\")";

}  // namespace gpukern::nvrtc
