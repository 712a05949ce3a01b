// A lexer for C++ source, which tells code from comments and literals.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace gpukern {

enum class TokenKind {
  identifier,   // This includes keywords. As in NVRTC, `$` counts as a letter.
  number,       // This is a preprocessing number, with its separators and suffix.
  literal,      // This is a string or character literal, raw or not, with its prefix.
  comment,      // This leaves out the line feed that ends a // comment.
  punctuation,  // This is always one character.
  newline,      // This is a line feed that no backslash continues.
};

struct Token {
  TokenKind kind;
  std::string_view text;  // This is a view into the source, so its address gives the token's place.
};

// Cuts C++ source, with line feeds for line ends, into tokens. Any bytes are accepted: a quote that is never closed is
// punctuation, as the apostrophe in `#error don't` is.
class Lexer {
 public:
  explicit Lexer(std::string_view source) : rest_(source) {}

  // Returns the next token after any blanks and line continuations. Returns nothing at the end of the source.
  std::optional<Token> next();

 private:
  Token take(TokenKind kind, std::size_t length);
  Token take_word();
  std::optional<std::size_t> quoted_length(std::size_t quote);

  std::string_view rest_;
  // No quote of the kind closes before these places. Remembering them keeps the time linear on a line that is full of
  // unclosed quotes.
  const char* unclosed_string_until_ = nullptr;
  const char* unclosed_character_until_ = nullptr;
};

}  // namespace gpukern
