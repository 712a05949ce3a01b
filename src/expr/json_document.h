// Parses JSON into a tree that keeps what an error message needs in order to point at the file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// JSON and expressions may be nested this deep.
constexpr int kMaxNesting = 64;

// A JSON value that remembers its line, the order of its fields, and its numbers as they were written.
struct JsonNode {
  enum class Kind : std::uint8_t { null, boolean, integer, real, string, array, object };

  Kind kind = Kind::null;
  std::uint32_t line = 0;
  std::string key;   // This is its name if it is a field of an object.
  std::string text;  // This is a string's content, or the spelling of any other scalar.
  std::vector<JsonNode> children;
};

// Returns the phrase for a kind in a message, such as "a list" or "a string".
std::string describe(JsonNode::Kind kind);

// Returns the top value of `text`, in which comments are allowed. Throws an input error, naming `file` and the line,
// for bad JSON, a repeated field, a NUL in a string, too deep a nesting, or too many values.
JsonNode parse_json(std::string_view text, const std::string& file);

}  // namespace gpukern
