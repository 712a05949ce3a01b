#include "worker/traces.h"

#include <algorithm>
#include <cstring>

#include "util/lexer.h"
#include "util/strings.h"

namespace gpukern {

// Megabytes of toolkit headers come through here, so the few that mention a word are picked out before any is read as
// tokens.
std::string_view first_in_code(std::string_view text, std::span<const std::string_view> words) {
  const auto is_mentioned = [&](std::string_view word) {
    return memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
  };
  if (std::ranges::none_of(words, is_mentioned)) return {};
  Lexer lexer(text);
  while (const auto token = lexer.next()) {
    if (std::ranges::count(words, token->text) > 0) return token->text;
  }
  return {};
}

std::string as_byte_list(std::string_view text) {
  std::vector<std::string> bytes;
  for (const char character : text) bytes.push_back(std::to_string(character));
  return join(bytes, ", ");
}

}  // namespace gpukern
