#include "spec/manifest_params.h"

#include <fmt/core.h>

#include <limits>

namespace gpukern {
namespace {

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
  // Also here, so that a mistake shows even when --set or another architecture replaces the value.
  for (const Value& value : parameter.values) parameter.accept(value, parameter.place);
  return parameter;
}

}  // namespace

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
