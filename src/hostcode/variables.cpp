#include "hostcode/variables.h"

#include <algorithm>

#include "hostcode/keywords.h"

namespace gpukern::hostcode {
namespace {

// Passes `struct Name`, and any definition after it.
std::size_t after_class(const Tokens& tokens, Range range) {
  const std::size_t i = after_qualified_name(tokens, after_class_key(tokens, range.begin));
  if (!is_among(tokens[i], {"final", ":", "{"})) return i;
  return tokens.after(tokens.find({i, range.end}, {"{"}));
}

// The end of the type that starts the range; its beginning if none does.
std::size_t after_type(const Tokens& tokens, Range range) {
  bool has_type = false;
  std::size_t i = tokens.after_attributes(range.begin);
  for (; i < range.end; i = tokens.after_attributes(i)) {
    if (is_specifier(tokens[i]) || (tokens[i - 1] == "extern" && tokens.is(i, TokenKind::literal))) {
      ++i;
      continue;
    }
    if (is_type_keyword(tokens[i])) {
      ++i;
    } else if (!has_type && is_class_key(tokens[i])) {
      i = after_class(tokens, {i, range.end});
    } else if (!has_type && is_decltype(tokens[i])) {
      i = tokens.after(i + 1);
    } else if (!has_type && (tokens.is_name(i) || tokens[i] == "::")) {
      i = after_qualified_name(tokens, i);
    } else {
      break;
    }
    has_type = true;
  }
  return has_type ? std::min(i, range.end) : range.begin;
}

Variable read_declarator(const Tokens& tokens, Range type, Range range) {
  Variable variable{.type = type};
  std::size_t i = tokens.after_attributes(range.begin);
  const auto is_pointer = [&](std::size_t at) { return is_among(tokens[at], {"*", "&", "&&"}); };
  while (i < range.end &&
         (is_pointer(i) || is_specifier(tokens[i]) || tokens[i] == "..." || (tokens[i] == "(" && is_pointer(i + 1)))) {
    i = tokens.after_attributes(i + 1);
  }
  std::size_t end = tokens.find(range, {"=", "{", ":"});
  if (i < range.end && tokens.is_name(i)) {
    const std::size_t after_name = std::min(after_qualified_name(tokens, i), range.end);
    variable.name = name_before(tokens, after_name);
    if (tokens[after_name] == "(") end = after_name;
  }
  variable.declarator = {range.begin, end};
  variable.initializer = {end, range.end};
  return variable;
}

}  // namespace

std::size_t after_qualified_name(const Tokens& tokens, std::size_t i) {
  if (tokens[i] == "::") ++i;
  while (tokens.is_name(i)) {
    i = tokens.opens(i + 1, "<") ? tokens.after(i + 1) : i + 1;
    if (tokens[i] != "::") break;
    i += tokens[i + 1] == "template" ? 2 : 1;
  }
  return i;
}

std::size_t name_before(const Tokens& tokens, std::size_t i) {
  return (tokens[i - 1] == ">" && tokens.partner(i - 1) != kNowhere ? tokens.partner(i - 1) : i) - 1;
}

std::size_t find_class_key(const Tokens& tokens, Range type) {
  return tokens.find(type, {"struct", "class", "union", "enum"});
}

std::size_t after_class_key(const Tokens& tokens, std::size_t key) {
  return tokens.after_attributes(key + (is_class_key(tokens[key + 1]) ? 2 : 1));
}

std::vector<Variable> read_variables(const Tokens& tokens, Range range) {
  const Range type{range.begin, after_type(tokens, range)};
  std::vector<Variable> variables;
  if (type.empty()) return variables;
  for (const Range piece : tokens.split({type.end, range.end})) {
    const Variable variable = read_declarator(tokens, type, piece);
    // `call(*p)` looks like `Type (*p)`, which nobody writes with nothing after it.
    const bool is_call = tokens[piece.begin] == "(" && !is_among(tokens[tokens.after(piece.begin)], {"(", "["});
    if (variable.name == kNowhere || is_call) break;
    variables.push_back(variable);
  }
  return variables;
}

std::vector<Variable> read_parameters(const Tokens& tokens, Range list) {
  std::vector<Variable> parameters;
  for (const Range piece : tokens.split(list)) {
    // In a template's head, `class` and `typename` are the whole type.
    const std::size_t start = tokens[piece.begin] == "template" ? tokens.after(piece.begin + 1) : piece.begin;
    const bool is_type_parameter = tokens[list.begin - 1] == "<" && is_among(tokens[start], {"class", "typename"}) &&
                                   !is_among(tokens[start + 2], {"::", "<"});
    const Range type{piece.begin, is_type_parameter ? start + 1 : after_type(tokens, piece)};
    parameters.push_back(read_declarator(tokens, type, {type.end, piece.end}));
  }
  return parameters;
}

bool is_constant(const Tokens& tokens, const Variable& variable) {
  if (tokens.has(variable.type, {"constexpr"})) return true;
  if (tokens.has(variable.declarator, {"*", "("})) return tokens[variable.name - 1] == "const";
  return tokens.has(variable.type, {"const"});
}

}  // namespace gpukern::hostcode
