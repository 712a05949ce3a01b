#include "hostcode/tokens.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/strings.h"
#include "hostcode/keywords.h"

namespace gpukern::hostcode {
namespace {

bool touch(std::string_view left, std::string_view right) { return left.data() + left.size() == right.data(); }

// As the name in `template <class T> constexpr bool is_small = ...` does.
bool follows_template_head(const Tokens& tokens, std::size_t name) {
  std::size_t i = name - 1;
  bool is_constant = false;
  for (; is_specifier(tokens[i]) || is_type_keyword(tokens[i]) || (i == name - 1 && tokens.is_name(i)); --i) {
    is_constant = is_constant || tokens[i] == "constexpr" || tokens[i] == "const";
  }
  return is_constant && tokens[i] == ">";
}

}  // namespace

Tokens::Tokens(const Unit& unit) {
  join_operators(unit.code());
  for (const Token& token : tokens_) is_name_.push_back(token.kind == TokenKind::identifier && !is_keyword(token.text));
  partners_.assign(size(), kNowhere);
  pair_brackets(unit);
  find_number_names();
  pair_angles();
}

// `>>` stays apart, as it may close two lists of template arguments. So does the `<<` `<` of a launch.
void Tokens::join_operators(const std::vector<CodeToken>& code) {
  for (const CodeToken& token : code) {
    if (!tokens_.empty() && token.kind == TokenKind::punctuation && touch(tokens_.back().text, token.text)) {
      const std::string_view joined(tokens_.back().text.data(), tokens_.back().text.size() + 1);
      if (is_among(joined, {"::", "->", "<<", "<=", ">=", "==", "!=", "&&", "..", "..."})) {
        tokens_.back().text = joined;
        continue;
      }
    }
    tokens_.push_back(token);
  }
}

void Tokens::pair_brackets(const Unit& unit) {
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < size(); ++i) {
    const char first = tokens_[i].text[0];
    if (first == '(' || first == '[' || first == '{') {
      open.push_back(i);
      if (open.size() <= kMaxNesting) continue;
      throw Error(ErrorKind::input, fmt::format("{}: brackets nest more than {} deep, which is the limit",
                                                unit.place_of(tokens_[i].text), kMaxNesting));
    }
    const char opening = first == ')' ? '(' : first == ']' ? '[' : first == '}' ? '{' : '\0';
    if (!open.empty() && tokens_[open.back()].text[0] == opening && opening != '\0') {
      partners_[i] = open.back();
      partners_[open.back()] = i;
      open.pop_back();
    }
  }
}

void Tokens::find_number_names() {
  const Tokens& tokens = *this;
  std::vector<std::string_view> others;
  for (std::size_t i = 0; i < size(); ++i) {
    if (!is_name(i)) continue;
    const std::string_view before = tokens[i - 1];
    if (tokens[i + 1] == "(" || is_class_key(before) || is_among(before, {"using", "template"}) ||
        follows_template_head(tokens, i)) {
      others.push_back(tokens[i]);
    } else if ((is_type_keyword(before) || before.ends_with("_t")) &&
               is_among(tokens[i + 1], {",", ">", "=", ";", ")"})) {
      number_names_.insert(tokens[i]);
    }
  }
  for (const std::string_view name : others) number_names_.erase(name);
  number_names_.insert("value");
}

// A `<` after a name pairs with the next free `>` in the same brackets and the same statement.
void Tokens::pair_angles() {
  const Tokens& tokens = *this;
  std::vector<std::vector<std::size_t>> open(1);
  for (std::size_t i = 0; i < size(); ++i) {
    if (partner(i) != kNowhere) {
      open.resize(opens(i) ? open.size() + 1 : open.size() - 1);
    } else if (tokens[i] == "<") {
      const bool may_be_template =
          is_name(i - 1) ? !is_number_name(i - 1) : tokens[i - 1] == "template" || tokens[i - 1].ends_with("_cast");
      if (may_be_template && open.back().size() < kMaxNesting) open.back().push_back(i);
    } else if (tokens[i] == ">" && !open.back().empty()) {
      partners_[i] = open.back().back();
      partners_[open.back().back()] = i;
      open.back().pop_back();
    } else if (tokens[i] == ";" || (tokens[i] == "<<" && tokens[i + 1] == "<")) {
      open.back().clear();
    }
  }
}

bool Tokens::is_qualified(std::size_t i) const { return is_among((*this)[i - 1], {".", "->", "::"}); }

std::size_t Tokens::after_attributes(std::size_t i) const {
  while (true) {
    if (opens(i, "[") && opens(i + 1, "[")) {
      i = after(i);
    } else if (opens(i + 1, "(") && is_among((*this)[i], {"__attribute__", "alignas", "_Pragma", "__declspec"})) {
      i = after(i + 1);
    } else {
      return i;
    }
  }
}

std::size_t Tokens::find(Range range, std::initializer_list<std::string_view> words) const {
  for (std::size_t i = range.begin; i < range.end; i = after(i)) {
    if (is_among((*this)[i], words)) return i;
  }
  return range.end;
}

std::vector<Range> Tokens::split(Range range) const {
  std::vector<Range> pieces;
  while (!range.empty()) {
    pieces.push_back({range.begin, find(range, {","})});
    range.begin = pieces.back().end + 1;
  }
  return pieces;
}

std::string Tokens::spell(Range range) const {
  std::string text;
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (i > range.begin && !touch((*this)[i - 1], (*this)[i])) text += ' ';
    text += contains((*this)[i], "\n") ? "\"\"" : (*this)[i];
  }
  return text;
}

}  // namespace gpukern::hostcode
