// One run of nvJitLink, and the action and the key that stand for it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "base/digest.h"
#include "base/tool.h"
#include "tools/jitlink/inputs.h"

namespace gpukern::jitlink {

// This tool links what a command line, a manifest or the library describes.
constexpr std::string_view kLinkTool = "nvjitlink";

// This tool answers a program's own link. It neither mends nor judges it.
constexpr std::string_view kCallTool = "nvjitlink-call";

inline bool is_call(const Action& action) { return action.tool == kCallTool; }

// An action's options are the linker's own, without those for the target, and then the type of each input. This adds
// an input with its type.
void add_input(Action& action, InputType type, std::string name, std::string_view bytes);

// Returns the linker's own options.
std::vector<std::string> options_of(const Action& action);

// Returns the type of each input.
std::vector<InputType> types_of(const Action& action);

bool has_input(const Action& action, InputType type);

// Returns the name under which the linker of kLinkTool knows an input. It is the same in every checkout.
std::string placeholder_name(std::size_t index);

// The key covers the bytes of the inputs. It leaves out their names, which no image holds, unless the log may.
Keys keys_of(const Action& action);

// A program learns of a bad input as it adds it, and so adding may be put off only for what is known to be good. A
// trail is a digest of a linker, its options, and the inputs so far. The cache has a note for each trail that has led
// to a link.
Digest start_of_trail(const Action& action, const Digest& toolchain);
Digest longer_trail(const Digest& trail, InputType type, std::string_view bytes);

}  // namespace gpukern::jitlink
