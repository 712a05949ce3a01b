// Answers a mistyped word with the one that was most likely meant.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace gpukern {

// Returns the choice that `typed` is most likely a slip for, if any is close.
std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& choices);

// Returns the input error for a word that is none of `choices`. `what` is a noun such as "command". The fix suggests a
// choice that is close or that starts with the word, and is `otherwise` if there is none.
Error unknown_word(std::string_view what, const std::string& word, const std::vector<std::string>& choices,
                   const std::string& otherwise);

// Throws an input error for the first of `wanted` that is not among `names`. `what` is a noun such as "kernel".
void refuse_unknown_names(const std::vector<std::string>& wanted, const std::vector<std::string>& names,
                          std::string_view what);

}  // namespace gpukern
