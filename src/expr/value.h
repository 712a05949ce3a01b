#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "expr/json_document.h"

namespace gpukern {

enum class ValueType {
  integer,
  real,
  boolean,
  string,
  dtype,
  array,
  untyped,  // As typed on the command line: it becomes whatever its parameter's type asks for.
};

// The name that a manifest uses, such as "int".
std::string name_of(ValueType type);
std::optional<ValueType> parse_value_type(std::string_view name);

// A parameter's value. The functions here throw an input error that names no place; their callers add it.
struct Value {
  ValueType type = ValueType::string;
  std::string text;                     // Exactly what reaches the source.
  std::optional<std::int64_t> integer;  // What it is in an expression, if it is a number there.
  std::optional<long double> number;    // For checks. Exact for every 64-bit integer.

  static Value of(std::int64_t integer);
  static Value of(const JsonNode& node);
  static Value untyped(std::string_view text);

  Value converted_to(ValueType wanted) const;

  // The text that it would have as that type, or its own if it cannot be converted.
  std::string text_as(ValueType wanted) const;

  // Whether both mean the same, as 0x10 and 16 or f32 and float do.
  bool equals(const Value& other) const;
};

// An integer as C writes it: decimal, hexadecimal, octal or binary, with any sign and suffix.
std::optional<long double> parse_c_integer(std::string_view text);

// Numbers in row-major order as a nested C initialiser, spelled as a manifest's array is. Throws an input error for a
// shape that is empty or past a limit, and for a number that C has no literal for.
std::string initialiser_of(const std::int64_t* values, std::span<const std::size_t> shape);
std::string initialiser_of(const double* values, std::span<const std::size_t> shape);

}  // namespace gpukern
