#include "manifest/parameter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "base/action.h"
#include "base/strings.h"

namespace gpukern {
namespace {

bool is_power_of_two(long double number) {
  int exponent = 0;
  return std::frexp(number, &exponent) == 0.5L;
}

// Returns what is wrong with `value`, as the end of a sentence. It is empty if nothing is.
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

void check_name(const JsonField& field) {
  check_parameter_name(field.key(), field.place());
  if (field.key() == "arch")
    throw field.error("arch is the name of the architecture in expressions", "rename the parameter");
}

Checks read_checks(const JsonField& field) {
  Checks checks;
  if (const auto range = field.find("range")) {
    const std::vector<Value> ends = range->values();
    if (ends.size() != 2 || !ends[0].number || !ends[1].number || ends[0].number > ends[1].number) {
      throw range->error("this is not a range", "write two numbers without quotes, as [least, most]");
    }
    checks.range = {ends[0], ends[1]};
  }
  if (const auto one_of = field.find("one_of")) checks.one_of = one_of->values();
  if (const auto power_of_two = field.find("power_of_two")) checks.power_of_two = power_of_two->boolean();
  if (const auto multiple_of = field.find("multiple_of")) {
    checks.multiple_of = multiple_of->integer(1, std::numeric_limits<std::int64_t>::max());
  }
  return checks;
}

Parameter read_parameter(const JsonField& field) {
  check_name(field);
  Parameter parameter{field.key(), field.place()};
  if (field.kind() != JsonNode::Kind::object) {
    parameter.values = field.values();
    return parameter;
  }

  field.refuse_fields_other_than(
      {"type", "values", "default", "expr", "tune", "range", "one_of", "power_of_two", "multiple_of"});
  if (const auto type = field.find("type")) {
    parameter.type = parse_value_type(type->string());
    if (!parameter.type) {
      throw type->error(fmt::format("unknown type \"{}\"", type->string()),
                        "use int, float, bool, string, dtype or array");
    }
  }
  parameter.checks = read_checks(field);

  const auto values = field.find("values");
  const auto fallback = field.find("default");
  const auto expression = field.find("expr");
  if ((values && fallback) || (expression && (values || fallback))) {
    throw field.error("values, default and expr exclude each other", "keep one of them");
  }
  if (values) parameter.values = values->values();
  if (fallback) parameter.values = {fallback->value()};
  if (expression) parameter.expression.emplace(expression->string_or_number(), expression->place());
  if (const auto tune = field.find("tune")) {
    if (values) throw field.error("values and tune exclude each other", "give it a default or an expr beside tune");
    parameter.tune = tune->values();
    for (const Value& value : parameter.tune) parameter.accept(value, tune->place());
  }
  // Matrix checks them too, but a mistake should show even when --set or another architecture replaces the value.
  for (const Value& value : parameter.values) parameter.accept(value, parameter.place);
  return parameter;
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

std::vector<Parameter> read_params(const JsonField& params) {
  std::vector<Parameter> parameters;
  for (const JsonField& field : params.fields()) parameters.push_back(read_parameter(field));
  return parameters;
}

std::vector<Row> read_rows(const JsonField& rows) {
  std::vector<Row> all;
  for (const JsonField& element : rows.elements()) {
    Row& row = all.emplace_back(Row{element.place()});
    for (const JsonField& field : element.fields()) {
      check_name(field);
      row.values.emplace_back(field.key(), field.value());
    }
  }
  if (all.empty()) throw rows.error("the list is empty", "add a row, or remove the field");
  return all;
}

}  // namespace gpukern
