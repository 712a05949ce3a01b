// Looks for the traces that something leaves in a compile's text and in its output.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gpukern {

// The first of `words` that stands in code, and not in a comment or a literal; empty if none does.
std::string_view first_in_code(std::string_view text, std::span<const std::string_view> words);

// A string as it stands in a PTX initialiser: "49, 50, 58".
std::string as_byte_list(std::string_view text);

}  // namespace gpukern
