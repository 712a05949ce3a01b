#include "hostcode/unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/embedded.h"
#include "base/paths.h"
#include "base/strings.h"
#include "hostcode/includes.h"
#include "hostcode/keywords.h"
#include "hostcode/provenance.h"

namespace gpukern::hostcode {

Unit::Unit(std::string_view text, std::vector<Root> roots)
    : text_(text), roots_(std::move(roots)), sections_{{std::to_address(text.begin()), "", 1, Kind::user}} {
  Lexer lexer(text);
  bool starts_line = true;
  while (const auto token = lexer.next()) {
    if (token->kind == TokenKind::comment) continue;
    const bool is_directive = starts_line && token->text == "#";
    starts_line = is_directive || token->kind == TokenKind::newline;
    if (is_directive) {
      read_directive(lexer, *token);
    } else if (!starts_line) {
      read_token(*token);
    }
  }
  enter({text.data() + text.size(), "", 1, Kind::user}, text.data() + text.size());
}

Unit::Kind Unit::kind_of(std::string_view file) const {
  if (file == kNamesFile) return Kind::names;
  if (is_among(file, {"__nv_nvrtc_builtin_header.h", "__nv_name_map"})) return Kind::built_in;
  if (path_below(join_path(kEmbeddedFolder, "include"), file)) return Kind::stand_in;
  const Provenance provenance = provenance_of(file, roots_);
  return provenance == Provenance::user      ? Kind::user
         : provenance == Provenance::toolkit ? Kind::toolkit
                                             : Kind::library;
}

void Unit::read_directive(Lexer& lexer, const Token& hash) {
  std::vector<std::string_view> words;
  const char* end = text_.data() + text_.size();
  while (const auto token = lexer.next()) {
    if (token->kind == TokenKind::newline) {
      end = token->text.data();
      break;
    }
    words.push_back(token->text);
  }
  words.resize(std::max<std::size_t>(words.size(), 3));
  const std::string_view quoted = words[2].size() >= 2 ? words[2].substr(1, words[2].size() - 2) : "";

  if (words[0] == "line") {
    const std::string_view file = quoted.empty() ? sections_.back().file : quoted;
    enter({end, file, parse_integer(words[1].substr(0, 10)).value_or(1) - 1, kind_of(file)}, &hash.text.front());
  } else if (words[0] == "pragma" && is_among(words[1], {"once", "nv_hdrstop", kMissingHeaderPragma})) {
    if (words[1] == kMissingHeaderPragma) missing_header_ = quoted;
    if (sections_.back().kind < Kind::built_in) spent_.emplace_back(hash.text.data(), end);
  }
}

void Unit::enter(Section section, const char* directive) {
  if (sections_.back().kind >= Kind::built_in) spent_.emplace_back(sections_.back().start, directive);
  sections_.push_back(section);
  // This section starts on the line after the #include.
  if (!missing_header_.empty() && !path_below(kOptionalFolder, section.file)) {
    warnings_.push_back(fmt::format("{}({}): warning: <{}> was not found, and is taken to be for the host alone",
                                    section.file, section.line, std::exchange(missing_header_, {})));
  }
}

void Unit::read_token(const Token& token) {
  const Kind kind = sections_.back().kind;
  if (kind == Kind::user || kind == Kind::toolkit) {
    code_.push_back({token, kind == Kind::toolkit});
  } else if (kind == Kind::names) {
    if (name_start_ == nullptr) name_start_ = token.text.data();
    if (token.text == ";") name_expressions_.emplace_back(std::exchange(name_start_, nullptr), token.text.data());
  } else if (token.kind == TokenKind::identifier) {
    opaque_names_.insert(token.text);
    if (kind == Kind::library) return;
    standard_names_.insert(token.text);
    if (text_.substr(token.text.data() - text_.data() + token.text.size()).starts_with('('))
      standard_functions_.insert(token.text);
  }
}

std::string Unit::place_of(std::string_view token) const {
  const char* const position = token.data();
  const Section& section = *(std::ranges::upper_bound(sections_, position, {}, &Section::start) - 1);
  return fmt::format("{}({})", section.file, section.line + std::count(section.start, position, '\n'));
}

}  // namespace gpukern::hostcode
