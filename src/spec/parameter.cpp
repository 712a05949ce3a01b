#include "spec/parameter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "model/origin.h"
#include "util/strings.h"

namespace gpukern {
namespace {

bool is_power_of_two(long double number) {
  int exponent = 0;
  return std::frexp(number, &exponent) == 0.5L;
}

// What is wrong with `value`, as the end of a sentence; empty if nothing is.
std::string failed_check(const Checks& checks, const Value& value) {
  if (!checks.one_of.empty() && !checks.one_of.contains(value)) {
    std::vector<std::string> choices;
    std::ranges::transform(checks.one_of, std::back_inserter(choices), &Value::text);
    return fmt::format("is not one of {} (one_of)", join_some(choices, 40, ", "));
  }
  if (!checks.range && !checks.power_of_two && !checks.multiple_of) return "";
  if (!value.number) {
    const bool is_quoted = value.type == ValueType::string && Value::untyped(value.text).number;
    return is_quoted ? "is a string because of its quotes, and its checks need a number"
                     : "is not a number, as its checks require";
  }

  const long double number = *value.number;
  if (checks.range && (number < checks.range->first.number || number > checks.range->second.number)) {
    return fmt::format("is outside its range of {} to {}", checks.range->first.text, checks.range->second.text);
  }
  if (checks.power_of_two && !is_power_of_two(number)) return "is not a power of two (power_of_two)";
  if (checks.multiple_of && std::fmod(number, static_cast<long double>(*checks.multiple_of)) != 0) {
    return fmt::format("is not a multiple of {} (multiple_of)", *checks.multiple_of);
  }
  return "";
}

}  // namespace

void Parameter::overlay(const Parameter& top) {
  if (is_macro != top.is_macro) {
    throw Error(ErrorKind::input, fmt::format("{}: {} is already a parameter ({})", top.place, name, place),
                fmt::format("vary it with --each {}=...", name));
  }
  if (top.type) type = top.type;
  if (!top.checks.empty()) checks = top.checks;
  if (!top.tune.empty()) tune = top.tune;
  if (top.values.empty() && !top.expression) return;
  tune = top.tune;
  place = top.place;
  values = top.values;
  expression = top.expression;
  selects_rows = top.selects_rows;
}

Value Parameter::typed(const Value& value, const std::string& where) const {
  try {
    return type ? value.converted_to(*type) : value;
  } catch (const Error& error) {
    throw Error(ErrorKind::input, fmt::format("{}: {}: {}", where, name, error.cause()), error.fix());
  }
}

void Parameter::check(const Value& value, const std::string& where) const {
  const std::string problem = failed_check(checks, value);
  if (problem.empty()) return;
  throw Error(ErrorKind::input, fmt::format("{}: {} = {} {}", where, name, abbreviated(value.text), problem),
              "use a value that passes, or change the check");
}

Value Parameter::accept(const Value& value, const std::string& where) const {
  Value accepted = typed(value, where);
  check(accepted, where);
  return accepted;
}

void check_parameter_name(const std::string& name, const std::string& place) {
  if (is_identifier(name)) return;
  throw Error(ErrorKind::input, fmt::format("{}: the key '{}' is not a C identifier", place, abbreviated(name)),
              "write it with letters, digits and underscores, without the $ signs");
}

}  // namespace gpukern
