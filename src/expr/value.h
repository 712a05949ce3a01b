// The values of parameters: their types, the conversions between those, and their spelling in C.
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
  untyped,  // This is text from the command line. It becomes whatever its parameter's type asks for.
};

// These convert between a type and the name that a manifest uses for it, such as "int".
std::string name_of(ValueType type);
std::optional<ValueType> parse_value_type(std::string_view name);

// A parameter's value. The functions here throw an input error that names no place; their callers add it.
struct Value {
  ValueType type = ValueType::string;
  std::string text;                     // This is exactly what reaches the source.
  std::optional<std::int64_t> integer;  // This is its value in an expression, if it is an integer there.
  std::optional<long double> number;    // Checks compare this. It is exact for every 64-bit integer.

  static Value of(std::int64_t integer);
  static Value of(const JsonNode& node);
  static Value untyped(std::string_view text);

  // Throws if the value cannot be converted.
  Value converted_to(ValueType wanted) const;

  // Returns the text that the value would have as that type, or its own text if it cannot be converted.
  std::string text_as(ValueType wanted) const;

  // Returns whether both mean the same, as 0x10 and 16 or f32 and float do.
  bool equals(const Value& other) const;
};

// Reads an integer as C writes it: decimal, hexadecimal, octal or binary, with any sign and suffix. Returns nothing for
// any other text, or if the digits overflow 64 bits.
std::optional<long double> parse_c_integer(std::string_view text);

// These return `values`, which are in row-major order, as a nested C initialiser that is spelled as a manifest's array
// is. They throw an input error for a shape that is empty or past a limit, and for a number that C has no literal for.
std::string initialiser_of(const std::int64_t* values, std::span<const std::size_t> shape);
std::string initialiser_of(const double* values, std::span<const std::size_t> shape);

}  // namespace gpukern
