#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// Cuts at any of `separators`, and keeps empty pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// The lines of `text`, without their line feeds. A final line feed starts no further line.
std::vector<std::string_view> lines_of(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// The first `most` pieces, and how many more there are.
std::string join_some(const std::vector<std::string>& pieces, std::size_t most, std::string_view separator);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

// Removes `prefix` if `text` starts with it, and says whether it did.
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

// The value of `text` if all of it is a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

// "1 file", "2 files". The plural is the noun with an s unless it is given.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

// The value of an environment variable; empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace gpukern
