#include "expr/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/action.h"
#include "base/error.h"
#include "base/files.h"
#include "base/source_text.h"
#include "base/strings.h"
#include "expr/scalar.h"

namespace gpukern {
namespace {

constexpr std::array<std::string_view, 6> kTypeNames{"int", "float", "bool", "string", "dtype", "array"};
constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();

static_assert(std::numeric_limits<long double>::digits >= 64);

std::optional<std::int64_t> as_signed(std::optional<long double> number) {
  if (!number || *number < kLowest || *number > std::numeric_limits<std::int64_t>::max()) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

std::optional<long double> parse_real(std::string_view text) {
  if (text.ends_with('f') || text.ends_with('F')) text.remove_suffix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

Value integer_value(const std::string& digits) {
  const auto number = parse_c_integer(digits);
  if (!number || *number < kLowest) {
    throw Error(ErrorKind::input, fmt::format("{} overflows 64 bits", abbreviated(digits)),
                "write it as a float or a string");
  }
  if (const auto integer = as_signed(number)) return Value::of(*integer);
  return {ValueType::integer, digits + "ULL", std::nullopt, number};
}

Value boolean_value(bool truth) { return {ValueType::boolean, truth ? "true" : "false", truth ? 1 : 0}; }

// With no point, `1 / $X$` would divide integers.
Value real_value(const Value& number) {
  const std::string text(trim(number.text));
  const bool is_whole = number.type == ValueType::integer || parse_c_integer(text);
  return {ValueType::real, is_whole ? fmt::format("{:.1f}", *number.number) : text, {}, number.number};
}

void append_initialiser(const JsonNode& node, std::string& text) {
  if (node.kind != JsonNode::Kind::array) {
    text += Value::of(node).text;
    return;
  }
  if (node.children.empty()) {
    throw Error(ErrorKind::input, "an array is empty, and C has no empty arrays", "give it an element");
  }
  text += '{';
  for (const JsonNode& element : node.children) {
    if (&element != node.children.data()) text += ", ";
    append_initialiser(element, text);
  }
  text += '}';
}

// Reads "[1, 2]" or "{1, 2}". What JSON cannot read, such as {1.f, 2.f}, is left for the compiler.
std::optional<Value> parse_array(std::string_view text) {
  const bool is_initialiser = text.starts_with('{') && text.ends_with('}');
  if (!is_initialiser && !text.starts_with('[')) return std::nullopt;
  // A string in braces is C's, and keeps its quotes. One in a JSON list may hold braces.
  const bool has_strings = contains(text, "\"");
  JsonNode node;
  try {
    node = parse_json(has_strings ? std::string(text) : replace_all(replace_all(text, "{", "["), "}", "]"), "");
  } catch (const Error&) {
    return is_initialiser ? std::optional(Value{ValueType::array, std::string(text)}) : std::nullopt;
  }
  return Value::of(node);
}

std::optional<Value> dtype_value(const Value& name) {
  const auto type =
      name.type == ValueType::untyped || name.type == ValueType::string ? c_type_of(trim(name.text)) : std::nullopt;
  return type ? std::optional(Value{ValueType::dtype, *type}) : std::nullopt;
}

std::optional<Value> try_convert(const Value& value, ValueType wanted) {
  const bool is_untyped = value.type == ValueType::untyped;
  const bool is_integer = value.type == ValueType::integer;
  const std::string text(trim(value.text));
  switch (wanted) {
    case ValueType::integer:
      if (is_untyped && parse_c_integer(text)) return Value{wanted, text, value.integer, value.number};
      break;
    case ValueType::real:
      if ((is_untyped || is_integer) && value.number) return real_value(value);
      break;
    case ValueType::boolean:
      if (is_untyped && lower_case(text) == "true") return boolean_value(true);
      if (is_untyped && lower_case(text) == "false") return boolean_value(false);
      if (value.integer == 0 || value.integer == 1) return boolean_value(value.integer == 1);
      break;
    case ValueType::string:
      if (is_untyped) return Value{wanted, value.text};
      break;
    case ValueType::dtype:
      return dtype_value(value);
    case ValueType::array:
      if (is_untyped) return parse_array(text);
      break;
    case ValueType::untyped:
      break;
  }
  return std::nullopt;
}

// Returns how a manifest writes a number or a boolean.
std::string json_spelling(const Value& value) {
  if (value.type == ValueType::integer) return fmt::format("{:.0f}", *value.number);
  return value.type == ValueType::real ? fmt::format("{}", static_cast<double>(*value.number)) : value.text;
}

Error not_of_type(const Value& value, ValueType wanted) {
  const std::string shown = abbreviated(value.text);
  const auto unquoted =
      value.type == ValueType::string ? try_convert(Value::untyped(value.text), wanted) : std::nullopt;
  if (unquoted && wanted != ValueType::array) {
    return {ErrorKind::input,
            fmt::format("\"{}\" is not of type {}, as its quotes make it a string", shown, name_of(wanted)),
            fmt::format("write {}, without quotes", json_spelling(*unquoted))};
  }
  constexpr std::array<const char*, kTypeNames.size()> fixes{
      "write a whole number with no point or exponent, such as 4",
      "write a finite number, such as 0.5",
      "write true or false",
      "put it in quotes",
      "write a C type name, or one of f16, bf16, f32, f64, i8 to i64, u8 to u64",
      "write a list with no quotes around it, such as [1, 2]"};
  return {ErrorKind::input, fmt::format("'{}' is not of type {}", shown, name_of(wanted)),
          fmt::format("{}, or change the type", fixes.at(static_cast<std::size_t>(wanted)))};
}

std::string literal_of(std::int64_t value) { return Value::of(value).text; }

// Returns the shortest digits that read back as the same number.
std::string literal_of(double value) {
  if (!std::isfinite(value))
    throw Error(ErrorKind::input, fmt::format("C has no literal for {}", value), "set the array as text");
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

void check_shape(std::span<const std::size_t> shape) {
  if (shape.empty() || shape.size() > kMaxNesting) {
    throw Error(ErrorKind::input, fmt::format("an array cannot have rank {}", shape.size()), "give one from 1 to 64");
  }
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (length == 0)
      throw Error(ErrorKind::input, "an array is empty, and C has no empty arrays", "give it an element");
    if (length > kMaxSourceBytes / 3 / count) throw too_large("the array", "program", kMaxSourceBytes);
    count *= length;
  }
}

template <typename Number>
void append(std::string& text, const Number*& next, std::span<const std::size_t> shape) {
  if (shape.empty()) {
    text += literal_of(*next++);
    return;
  }
  for (std::size_t i = 0; i < shape.front(); ++i) append(text += i == 0 ? "{" : ", ", next, shape.subspan(1));
  text += '}';
}

template <typename Number>
std::string nested(const Number* values, std::span<const std::size_t> shape) {
  check_shape(shape);
  std::string text;
  append(text, values, shape);
  return text;
}

}  // namespace

std::string name_of(ValueType type) {
  return std::string(type == ValueType::untyped ? "text" : kTypeNames.at(static_cast<std::size_t>(type)));
}

std::optional<ValueType> parse_value_type(std::string_view name) {
  const auto found = std::ranges::find(kTypeNames, lower_case(trim(name)));
  if (found == kTypeNames.end()) return std::nullopt;
  return static_cast<ValueType>(found - kTypeNames.begin());
}

Value Value::of(std::int64_t integer) {
  // C has no literal for the lowest value: its digits alone overflow.
  return {ValueType::integer, integer == kLowest ? "(-9223372036854775807LL - 1)" : std::to_string(integer), integer,
          integer};
}

Value Value::of(const JsonNode& node) {
  switch (node.kind) {
    case JsonNode::Kind::integer:
      return integer_value(node.text);
    case JsonNode::Kind::real:
      return {ValueType::real, node.text, std::nullopt, parse_real(node.text)};
    case JsonNode::Kind::boolean:
      return boolean_value(node.text == "true");
    case JsonNode::Kind::string:
      return {ValueType::string, node.text};
    case JsonNode::Kind::array: {
      Value array{ValueType::array};
      append_initialiser(node, array.text);
      return array;
    }
    case JsonNode::Kind::null:
    case JsonNode::Kind::object:
      break;
  }
  throw Error(ErrorKind::input, describe(node.kind) + " is not a value",
              "write a number, a string, true, false or a list");
}

Value Value::untyped(std::string_view text) {
  Value value{ValueType::untyped, std::string(text)};
  text = trim(text);
  value.number = parse_c_integer(text);
  value.integer = text == "true" ? 1 : text == "false" ? 0 : as_signed(value.number);
  if (!value.number) value.number = parse_real(text);
  return value;
}

Value Value::converted_to(ValueType wanted) const {
  if (type == wanted) return *this;
  if (auto converted = try_convert(*this, wanted)) return std::move(*converted);
  throw not_of_type(*this, wanted);
}

std::string Value::text_as(ValueType wanted) const { return try_convert(*this, wanted).value_or(*this).text; }

bool Value::equals(const Value& other) const {
  if (number && other.number) return *number == *other.number;
  return text_as(other.type) == other.text_as(type);
}

std::optional<long double> parse_c_integer(std::string_view text) {
  const std::string lowered = lower_case(text);
  std::string_view digits = lowered;
  const bool negative = consume_prefix(digits, "-");
  if (!negative) consume_prefix(digits, "+");
  digits = digits.substr(0, digits.find_last_not_of("ul") + 1);
  const int base = consume_prefix(digits, "0x")   ? 16
                   : consume_prefix(digits, "0b") ? 2
                   : digits.starts_with('0')      ? 8
                                                  : 10;
  std::uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, base);
  if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
  return negative ? -static_cast<long double>(magnitude) : magnitude;
}

std::string initialiser_of(const std::int64_t* values, std::span<const std::size_t> shape) {
  return nested(values, shape);
}

std::string initialiser_of(const double* values, std::span<const std::size_t> shape) { return nested(values, shape); }

}  // namespace gpukern
