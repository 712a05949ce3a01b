// The strings that a program passes to an intercepted function, and gets from it.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string_view>

#include "intercept/interception.h"

namespace gpukern {

using Strings = std::span<const char* const>;

// Returns nothing if the library would refuse the strings. `count` is an int, and the rest of its word means nothing.
inline std::optional<Strings> strings_at(Word address, Word count) {
  const auto size = static_cast<int>(count);
  if (size < 0 || (size > 0 && address == 0)) return std::nullopt;
  const Strings strings(std::bit_cast<const char* const*>(address), size);
  return std::ranges::count(strings, nullptr) == 0 ? std::optional(strings) : std::nullopt;
}

// The size of a text counts its NUL. `text` is a view of a whole string, so there is one after it.
inline std::string_view with_nul(std::string_view text) { return {text.data(), text.size() + 1}; }

}  // namespace gpukern
