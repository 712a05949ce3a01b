#include "spec/value_list.h"

#include <algorithm>
#include <optional>

#include "util/lexer.h"
#include "util/strings.h"

namespace gpukern {
namespace {

std::optional<std::vector<std::string_view>> split_balanced(std::string_view text, bool counts_angles) {
  std::vector<std::string_view> values;
  const char* start = text.data();
  int brackets = 0;
  int angles = 0;
  Lexer lexer(text);
  for (std::optional<Token> previous, token; (token = lexer.next()); previous = token) {
    if (token->kind != TokenKind::punctuation) continue;
    if (contains("([{", token->text)) ++brackets;
    if (contains(")]}", token->text)) --brackets;
    if (counts_angles && token->text == "<" && previous && previous->kind == TokenKind::identifier) ++angles;
    if (token->text == ">" && angles > 0) --angles;
    if (token->text == "," && brackets == 0 && angles == 0) {
      values.emplace_back(start, token->text.data());
      start = token->text.data() + 1;
    }
  }
  values.emplace_back(start, text.data() + text.size());
  if (brackets != 0 || angles != 0) return std::nullopt;
  return values;
}

}  // namespace

std::vector<std::string_view> split_value_list(std::string_view text) {
  auto values = split_balanced(text, /*counts_angles=*/true);
  if (!values) values = split_balanced(text, /*counts_angles=*/false).value_or(split(text, ","));
  std::ranges::transform(*values, values->begin(), trim);
  return std::move(*values);
}

}  // namespace gpukern
