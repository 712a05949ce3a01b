// A kernel's parameters and rows, and how a manifest declares them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "expr/expression.h"
#include "expr/json_field.h"
#include "expr/value.h"
#include "expr/value_list.h"

namespace gpukern {

// What every value of a parameter must satisfy.
struct Checks {
  std::optional<std::pair<Value, Value>> range;  // Both ends are allowed.
  ValueSet one_of;
  bool power_of_two = false;
  std::optional<std::int64_t> multiple_of;

  bool empty() const { return !range && one_of.empty() && !power_of_two && !multiple_of; }
};

// A name that has one value in each variant.
struct Parameter {
  std::string name;
  std::string place;  // It was given its values here. Errors name this.
  std::optional<ValueType> type;
  Checks checks;

  // If the parameter has neither values nor an expression, the rows must supply it.
  std::vector<Value> values;
  std::optional<Expression> expression;

  std::vector<Value> tune;  // `tune` may try these in place of its one value or its expression.

  bool is_macro = false;      // It is defined with -D, and fills no placeholder.
  bool selects_rows = false;  // If rows give it too, only those with one of its values are kept.

  // Takes from `top` whichever it has of values or an expression, a type, checks, and values to tune. New values or a
  // new expression also drop the old values to tune. Throws an input error if only one of the two is a macro.
  void overlay(const Parameter& top);

  // typed() converts a value to the parameter's type, check() applies its checks, and accept() does both. Each throws
  // an input error that starts with `where`.
  Value typed(const Value& value, const std::string& where) const;
  void check(const Value& value, const std::string& where) const;
  Value accept(const Value& value, const std::string& where) const;
};

// One combination of values that a manifest lists in its `rows`.
struct Row {
  std::string place;
  std::vector<std::pair<std::string, Value>> values;
};

// Throws an input error, starting with `place`, unless `name` can be a parameter's.
void check_parameter_name(const std::string& name, const std::string& place);

// These read a manifest's `params` and `rows` fields. They throw an input error for a mistake.
std::vector<Parameter> read_params(const JsonField& params);
std::vector<Row> read_rows(const JsonField& rows);

}  // namespace gpukern
