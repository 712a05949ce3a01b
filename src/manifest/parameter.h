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

struct Checks {
  std::optional<std::pair<Value, Value>> range;  // Both ends are allowed.
  ValueSet one_of;
  bool power_of_two = false;
  std::optional<std::int64_t> multiple_of;

  bool empty() const { return !range && one_of.empty() && !power_of_two && !multiple_of; }
};

struct Parameter {
  std::string name;
  std::string place;  // Where it was given its values.
  std::optional<ValueType> type;
  Checks checks;

  // With neither values nor an expression, the rows must supply it.
  std::vector<Value> values;
  std::optional<Expression> expression;

  std::vector<Value> tune;  // What `tune` may try in place of its one value or its expression.

  bool is_macro = false;      // It is defined with -D, and fills no placeholder.
  bool selects_rows = false;  // If rows give it too, only those with one of its values are kept.

  // Takes the values of `top`, and its type and checks where it has any. New values end the old ones to tune.
  void overlay(const Parameter& top);

  // These throw an input error that starts with `where`.
  Value typed(const Value& value, const std::string& where) const;
  void check(const Value& value, const std::string& where) const;
  Value accept(const Value& value, const std::string& where) const;  // Both of them.
};

// One explicit set of values.
struct Row {
  std::string place;
  std::vector<std::pair<std::string, Value>> values;
};

// Throws an input error, starting with `place`, unless `name` can be a parameter's.
void check_parameter_name(const std::string& name, const std::string& place);

// A manifest's `params` and `rows` fields.
std::vector<Parameter> read_params(const JsonField& params);
std::vector<Row> read_rows(const JsonField& rows);

}  // namespace gpukern
