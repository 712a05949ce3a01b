#include "hostcode/functions.h"

#include <algorithm>

#include "hostcode/keywords.h"

namespace gpukern::hostcode {
namespace {

struct NameAndParameters {
  std::size_t name;
  std::size_t parenthesis;
};

// `dim3 block(16, 16)` and `Type (*pointer)(int)` declare variables.
bool holds_parameters(const Tokens& tokens, std::size_t parenthesis) {
  const std::size_t first = parenthesis + 1;
  if (tokens.is(first, TokenKind::identifier)) {
    const bool is_value = tokens.is_number_name(first) && !tokens[first].ends_with("_t") &&
                          is_among(tokens[tokens.after(parenthesis)], {";", ","}) &&
                          is_among(tokens[first + 1], {",", ")", "/", "+", "-"});
    return !is_value && !is_among(tokens[first], {"true", "false", "nullptr", "sizeof", "new", "static_cast"});
  }
  return is_among(tokens[first], {")", "::", "...", "["});
}

std::optional<NameAndParameters> find_name(const Tokens& tokens, Range range) {
  for (std::size_t i = tokens.after_attributes(range.begin); i < range.end;
       i = tokens.after_attributes(tokens.after(i))) {
    if (is_among(tokens[i], {";", "=", "{", "typedef"})) break;
    if (tokens[i] == "operator") {
      return NameAndParameters{i, tokens.find({tokens.after(i + 1), range.end}, {"(", ";"})};
    }
    if (!tokens.opens(i, "(")) continue;
    if (tokens.is_name(i + 1) && tokens[i + 2] == ")" && tokens[i + 3] == "(") return NameAndParameters{i + 1, i + 3};
    const std::size_t name = name_before(tokens, i);
    if (name < range.begin || !tokens.is_name(name)) continue;
    if (holds_parameters(tokens, i)) return NameAndParameters{name, i};
    break;
  }
  return std::nullopt;
}

// The index after the body that starts at `range`, with initialisers before it and handlers after it.
std::size_t after_body(const Tokens& tokens, Range range) {
  const auto is_initializer = [&](std::size_t brace) {
    return brace > range.begin && (tokens.is_name(brace - 1) || tokens[brace - 1] == ">");
  };
  std::size_t i = tokens.find(range, {"{", ";"});
  while (i < range.end && tokens[i] == "{" && is_initializer(i))
    i = tokens.find({tokens.after(i), range.end}, {"{", ";"});
  i = tokens.after(i);
  while (i < range.end && tokens[i] == "catch") i = tokens.after(tokens.after(i + 1));
  return std::min(i, range.end);
}

}  // namespace

std::size_t start_of_qualified_name(const Tokens& tokens, std::size_t name) {
  std::size_t i = is_among(tokens[name - 1], {"~", "template"}) ? name - 1 : name;
  if (tokens[i] == "template" && !is_among(tokens[i - 1], {"::", ".", "->"})) return name;
  while (tokens[i - 1] == "::") {
    const std::size_t qualifier = name_before(tokens, --i);
    if (tokens.is_name(qualifier)) i = qualifier;
  }
  return i;
}

bool read_function(const Tokens& tokens, Declaration& declaration) {
  const std::size_t limit = declaration.all.end;
  const auto found = find_name(tokens, {declaration.start, limit});
  if (!found || found->parenthesis >= limit || !tokens.opens(found->parenthesis, "(")) return false;

  declaration.kind = Declaration::Kind::function;
  declaration.name = found->name;
  declaration.names = {tokens[found->name]};
  declaration.is_destructor = tokens[found->name - 1] == "~";
  const std::size_t unqualified = declaration.is_destructor ? found->name - 1 : found->name;
  if (tokens[unqualified - 1] == "::") declaration.owner = tokens[name_before(tokens, unqualified - 1)];
  const std::size_t qualified = start_of_qualified_name(tokens, found->name);
  declaration.head = {declaration.start,
                      std::max(declaration.start, qualified - (tokens[qualified - 1] == "(" ? 1 : 0))};
  declaration.parameters = tokens.inside(found->parenthesis);

  const std::size_t next = tokens.find({declaration.parameters.end + 1, limit}, {";", "=", "{", ":", "try"});
  if (next == limit || is_among(tokens[next], {";", "="})) {
    declaration.is_defaulted = tokens[next] == "=" && is_among(tokens[next + 1], {"default", "delete"});
    declaration.all.end = tokens.find({next, limit}, {";"}) + 1;
  } else {
    declaration.body = {next, after_body(tokens, {next, limit})};
    declaration.all.end = declaration.body.end;
  }
  return true;
}

}  // namespace gpukern::hostcode
