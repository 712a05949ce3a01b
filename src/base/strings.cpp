#include "base/strings.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <numeric>

namespace gpukern {

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  // A search for one character is many times faster.
  const auto next = [&] { return separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators); };
  for (std::size_t end = 0; (end = next()) != std::string_view::npos;) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines = split(text, "\n");
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

std::string join_some(const std::vector<std::string>& pieces, std::size_t most, std::string_view separator) {
  if (pieces.size() <= most) return join(pieces, separator);
  const std::vector<std::string> first(pieces.begin(), pieces.begin() + static_cast<std::ptrdiff_t>(most));
  return join(first, separator).append(separator) + "and " + std::to_string(pieces.size() - most) + " more";
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lowered;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t found = 0; (found = text.find(from)) != std::string_view::npos;) {
    replaced.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  return replaced.append(text);
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool is_identifier_character(char character) {
  return character == '_' || (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9');
}

bool is_identifier(std::string_view text) {
  return !text.empty() && (text[0] < '0' || text[0] > '9') && std::ranges::all_of(text, is_identifier_character);
}

bool is_utf8(std::string_view text) { return utf8::is_valid(text); }

std::string valid_utf8(std::string_view text) {
  return is_utf8(text) ? std::string(text) : utf8::replace_invalid(text);
}

std::string utf8_prefix(std::string_view text, std::size_t most_bytes) {
  const std::string cut = valid_utf8(text).substr(0, most_bytes);
  return cut.substr(0, utf8::find_invalid(cut));
}

std::size_t count_characters(std::string_view text) {
  const std::string valid = valid_utf8(text);
  return static_cast<std::size_t>(utf8::distance(valid.begin(), valid.end()));
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", count, noun) : fmt::format("{} {}", count, plural);
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_listed(std::string_view word, std::string_view list) {
  return std::ranges::any_of(split(list, " "), [&](std::string_view entry) {
    return entry.ends_with('*') ? word.starts_with(entry.substr(0, entry.size() - 1)) : word == entry;
  });
}

}  // namespace gpukern
