#include "base/lexer.h"

#include <algorithm>
#include <string>

#include "base/strings.h"

namespace gpukern {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

bool is_digit(char character) { return character >= '0' && character <= '9'; }

bool is_word_character(char character) {
  return is_identifier_character(character) || character == '$' || static_cast<unsigned char>(character) >= 0x80;
}

bool is_encoding_prefix(std::string_view word) {
  return word.empty() || word == "u8" || word == "u" || word == "U" || word == "L";
}

std::size_t length_through(std::string_view text, std::size_t from, std::string_view end) {
  const std::size_t found = text.find(end, from);
  return found == kNone ? text.size() : found + end.size();
}

std::size_t line_comment_length(std::string_view text) {
  std::size_t end = text.find('\n');
  while (end != kNone && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

std::size_t number_length(std::string_view text) {
  std::size_t end = 1;
  for (; end < text.size(); ++end) {
    const char character = text[end];
    const bool is_exponent_sign = (character == '+' || character == '-') && contains("eEpP", text.substr(end - 1, 1));
    const bool is_separator = character == '\'' && end + 1 < text.size() && is_word_character(text[end + 1]);
    if (!is_word_character(character) && character != '.' && !is_exponent_sign && !is_separator) break;
  }
  return end;
}

std::optional<std::size_t> raw_string_length(std::string_view text, std::size_t quote) {
  constexpr std::size_t longest_delimiter = 16;
  const std::string_view opening = text.substr(quote + 1, longest_delimiter + 1);
  const std::size_t parenthesis = opening.find_first_of("( )\\\t\n");
  if (parenthesis == kNone || opening[parenthesis] != '(') return std::nullopt;
  const std::string closing = std::string(")").append(opening.substr(0, parenthesis)).append("\"");
  return length_through(text, quote + parenthesis + 2, closing);
}

}  // namespace

std::optional<Token> Lexer::next() {
  do {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\f\v"), rest_.size()));
  } while (consume_prefix(rest_, "\\\n"));
  if (rest_.empty()) return std::nullopt;

  const char first = rest_[0];
  if (first == '\n') return take(TokenKind::newline, 1);
  if (rest_.starts_with("//")) return take(TokenKind::comment, line_comment_length(rest_));
  if (rest_.starts_with("/*")) return take(TokenKind::comment, length_through(rest_, 2, "*/"));
  if (is_digit(first) || (first == '.' && rest_.size() > 1 && is_digit(rest_[1]))) {
    return take(TokenKind::number, number_length(rest_));
  }
  return take_word();
}

Token Lexer::take(TokenKind kind, std::size_t length) {
  const Token token{kind, rest_.substr(0, length)};
  rest_.remove_prefix(token.text.size());
  return token;
}

// Takes an identifier, a literal with the word before it as its prefix, or else one character.
Token Lexer::take_word() {
  const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_word_character));
  const char after = word.size() < rest_.size() ? rest_[word.size()] : ' ';

  std::optional<std::size_t> literal;
  if (after == '"' && word.ends_with('R') && is_encoding_prefix(word.substr(0, word.size() - 1))) {
    literal = raw_string_length(rest_, word.size());
  } else if ((after == '"' || after == '\'') && is_encoding_prefix(word)) {
    literal = quoted_length(word.size());
  }
  if (literal) return take(TokenKind::literal, *literal);
  return word.empty() ? take(TokenKind::punctuation, 1) : take(TokenKind::identifier, word.size());
}

std::optional<std::size_t> Lexer::quoted_length(std::size_t quote) {
  const char*& unclosed_until = rest_[quote] == '"' ? unclosed_string_until_ : unclosed_character_until_;
  if (unclosed_until != nullptr && rest_.data() < unclosed_until) return std::nullopt;
  std::size_t end = quote + 1;
  for (; end < rest_.size() && rest_[end] != '\n'; end += rest_[end] == '\\' ? 2 : 1) {
    if (rest_[end] == rest_[quote]) return end + 1;
  }
  unclosed_until = rest_.data() + std::min(end, rest_.size());
  return std::nullopt;
}

}  // namespace gpukern
