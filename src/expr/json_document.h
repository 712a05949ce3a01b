#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// The limit for JSON and for expressions.
constexpr int kMaxNesting = 64;

// A JSON value that remembers its line, the order of its fields, and its numbers as they were written.
struct JsonNode {
  enum class Kind : std::uint8_t { null, boolean, integer, real, string, array, object };

  Kind kind = Kind::null;
  std::uint32_t line = 0;
  std::string key;   // If it is a field of an object.
  std::string text;  // A string's content, or the spelling of any other scalar.
  std::vector<JsonNode> children;
};

// "a list", "a string" and so on.
std::string describe(JsonNode::Kind kind);

// Comments are allowed. Throws an input error, naming `file` and the line, for bad JSON, a repeated field, a NUL in a
// string, too deep a nesting, or too many values.
JsonNode parse_json(std::string_view text, const std::string& file);

}  // namespace gpukern
