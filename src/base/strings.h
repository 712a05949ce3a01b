// Small functions that cut, join, test and convert text.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// Cuts `text` at each character that is among `separators`. It keeps empty pieces, so it returns at least one.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// Returns the lines of `text`, without their line feeds. A final line feed starts no further line.
std::vector<std::string_view> lines_of(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// Joins the first `most` pieces, and ends with a phrase such as "and 3 more" if there are others.
std::string join_some(const std::vector<std::string>& pieces, std::size_t most, std::string_view separator);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

// Removes `prefix` if `text` starts with it, and returns whether it did.
bool consume_prefix(std::string_view& text, std::string_view prefix);

bool is_identifier_character(char character);
bool is_identifier(std::string_view text);

bool is_utf8(std::string_view text);

// Returns `text` with U+FFFD in place of each sequence of bytes that is not UTF-8.
std::string valid_utf8(std::string_view text);

// Returns as many whole characters from the start of `valid_utf8(text)` as fit in `most_bytes`.
std::string utf8_prefix(std::string_view text, std::size_t most_bytes);

// Returns how many characters `valid_utf8(text)` has.
std::size_t count_characters(std::string_view text);

// Returns the value of `text`, or nothing unless all of it is a decimal integer that fits.
std::optional<std::int64_t> parse_integer(std::string_view text);

// Returns a phrase such as "1 file" or "2 files". The plural is the noun with an s unless it is given.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

// Returns the value of an environment variable, or an empty text if it is not set.
std::string environment_variable(const char* name);

// Returns whether `word` is in a list of words with spaces between them. One that ends in * stands for all that start
// so.
bool is_listed(std::string_view word, std::string_view list);

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  for (const std::string_view each : words) {
    if (each == word) return true;
  }
  return false;
}

}  // namespace gpukern
