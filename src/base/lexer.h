#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace gpukern {

enum class TokenKind {
  identifier,   // Keywords too. As in NVRTC, `$` counts as a letter.
  number,       // A preprocessing number, with its separators and suffix.
  literal,      // A string or character literal, raw or not, with its prefix.
  comment,      // Without the line feed that ends a // comment.
  punctuation,  // Always one character.
  newline,      // A line feed that no backslash continues.
};

struct Token {
  TokenKind kind;
  std::string_view text;  // A view into the source, so its address gives the token's place.
};

// Cuts C++ source, with line feeds for line ends, into tokens. Any bytes are accepted: a quote that is never closed is
// punctuation, as the apostrophe in `#error don't` is.
class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  // The next token after any blanks and line continuations; nothing at the end.
  std::optional<Token> next();

 private:
  Token take(TokenKind kind, std::size_t length);
  Token take_word();
  std::optional<std::size_t> quoted_length(std::size_t quote);

  std::string_view rest_;
  // No quote of that kind closes before these places. Remembering them keeps a line full of strays linear.
  const char* unclosed_string_until_ = nullptr;
  const char* unclosed_character_until_ = nullptr;
};

}  // namespace gpukern
