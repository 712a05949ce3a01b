#include "expr/template.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/lexer.h"
#include "base/spelling.h"
#include "base/strings.h"

namespace gpukern {
namespace {

// Says for ascending offsets whether they lie outside comments and literals.
class CodeFinder {
 public:
  explicit CodeFinder(std::string_view text) : text_(text), lexer_(text) {}

  bool is_code(std::size_t offset) {
    while (end_ <= offset) {
      const Token token = lexer_.next().value();
      end_ = token.text.data() + token.text.size() - text_.data();
      is_code_ = token.kind != TokenKind::comment && token.kind != TokenKind::literal;
    }
    return is_code_;
  }

 private:
  std::string_view text_;
  Lexer lexer_;
  std::size_t end_ = 0;
  bool is_code_ = true;
};

// Counts lines only as far as it is asked to, since few values have more than one.
class LineCounter {
 public:
  std::uint32_t line_at_end_of(std::string_view text) {
    line_ += static_cast<std::uint32_t>(std::ranges::count(text.substr(counted_), '\n'));
    counted_ = text.size();
    return line_;
  }

 private:
  std::size_t counted_ = 0;
  std::uint32_t line_ = 1;
};

}  // namespace

Template::Template(std::string text, std::string place, Unfilled unfilled)
    : text_(std::move(text)), place_(std::move(place)), unfilled_(unfilled) {
  const std::string_view all = text_;
  CodeFinder code(all);
  for (std::size_t open = all.find('$'); open != std::string_view::npos;) {
    const std::size_t close = all.find('$', open + 1);
    if (close != std::string_view::npos && is_identifier(all.substr(open + 1, close - open - 1))) {
      placeholders_.push_back(
          {static_cast<std::uint32_t>(open), static_cast<std::uint32_t>(close - open + 1), code.is_code(open)});
    }
    open = close;
  }
}

Template::Filled Template::fill(const Fillings& fillings) const {
  Filled filled;
  filled.text.reserve(text_.size());
  LineCounter lines;
  std::size_t copied = 0;
  for (const Placeholder& placeholder : placeholders_) {
    if (placeholder.offset < copied) continue;
    const auto found = fillings.find(key_of(placeholder));
    if (found == fillings.end()) {
      if (placeholder.in_code && unfilled_ != Unfilled::text) refuse_unfilled(placeholder, fillings);
      continue;
    }
    filled.text.append(text_, copied, placeholder.offset - copied);
    copied = placeholder.offset + placeholder.length;

    const std::string_view value = found->second;
    if (auto breaks = std::ranges::count(value, '\n'); breaks > 0) {
      for (std::uint32_t line = lines.line_at_end_of(filled.text); breaks > 0; --breaks)
        filled.added_lines.push_back(++line);
    }
    filled.text += value;
  }
  filled.text.append(text_, copied);
  return filled;
}

std::uint64_t Template::count_uses(KeyUses& uses) const {
  std::uint64_t around = text_.size();
  std::size_t end_of_last = 0;
  for (const Placeholder& placeholder : placeholders_) {
    const auto found = uses.find(key_of(placeholder));
    if (placeholder.offset < end_of_last || found == uses.end()) continue;
    ++found->second;
    around -= placeholder.length;
    end_of_last = placeholder.offset + placeholder.length;
  }
  return around;
}

void Template::collect_keys(std::set<std::string>& keys) const {
  for (const Placeholder& placeholder : placeholders_) keys.emplace(key_of(placeholder));
}

std::string_view Template::key_of(const Placeholder& placeholder) const {
  return std::string_view(text_).substr(placeholder.offset + 1, placeholder.length - 2);
}

void Template::refuse_unfilled(const Placeholder& placeholder, const Fillings& fillings) const {
  const std::string_view key = key_of(placeholder);
  std::string place = place_;
  if (unfilled_ == Unfilled::error_at_line) {
    place += fmt::format(":{}", LineCounter().line_at_end_of(std::string_view(text_).substr(0, placeholder.offset)));
  }
  std::vector<std::string> given;
  for (const auto& filling : fillings) given.emplace_back(filling.first);
  std::string fix = fmt::format("give it one with --set {}=VALUE, or in a manifest's params", key);
  if (const auto similar = key.size() > 1 ? nearest(key, given) : std::nullopt) {
    fix = fmt::format("did you mean ${}$? If not, {}", *similar, fix);
  }
  throw Error(ErrorKind::input, fmt::format("{}: the placeholder ${}$ has no value", place, key), fix);
}

}  // namespace gpukern
