#include "manifest/launch/fields.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "base/strings.h"
#include "expr/template.h"

namespace gpukern {
namespace {

const Value& look_up(const std::string& name, const Scope& scope, const Expression& expression) {
  if (const auto found = scope.find(name); found != scope.end()) return found->second;
  if (name == "size") throw expression.error("there is no problem size", "give the launch \"sizes\", or use --size");
  std::vector<std::string> names;
  for (const auto& entry : scope) names.push_back(entry.first);
  throw expression.error("unknown name " + name, "use one of " + join(names, ", "));
}

Exact evaluate(const Expression& expression, const Scope& scope) {
  std::vector<const Value*> arguments;
  for (const std::string& name : expression.variables()) arguments.push_back(&look_up(name, scope, expression));
  // Expressions work on integers, but one that is only a name may stand for a float.
  const Value value = is_identifier(trim(expression.text())) && !arguments.empty() ? *arguments.front()
                                                                                   : expression.evaluate(arguments);
  if (value.number) return *value.number;
  if (value.integer) return static_cast<Exact>(*value.integer);
  throw expression.error(fmt::format("'{}' is not a number", value.text), "write an expression that gives one");
}

Exact literal(const JsonField& field) {
  const Value value = field.value();
  if (!value.number && !value.integer) throw field.error("expected a number", "write one, or an expression in quotes");
  return value.number.value_or(value.integer.value_or(0));
}

template <typename Integer>
Integer checked_whole(Exact value, Integer least, Integer most, const std::string& place) {
  if (value >= least && value <= most && value == std::floor(value)) return static_cast<Integer>(value);
  throw Error(ErrorKind::input, fmt::format("{}: {} is out of range", place, value),
              fmt::format("make it a whole number from {} to {}", least, most));
}

}  // namespace

JsonField required_field(const JsonField& object, const char* name) {
  if (auto field = object.find(name)) return *field;
  throw object.error(fmt::format("there is no \"{}\"", name), "add that field");
}

Deferred<Exact> LaunchFields::number(const JsonField& field) {
  if (field.kind() != JsonNode::Kind::string) return [number = literal(field)](const Scope&) { return number; };
  const Expression expression(field.string(), field.place());
  keys_.insert(expression.variables().begin(), expression.variables().end());
  return [expression](const Scope& scope) { return evaluate(expression, scope); };
}

template <typename Integer>
Deferred<Integer> LaunchFields::whole_number(const JsonField& field, Integer least, Integer most) {
  if (field.kind() != JsonNode::Kind::string) checked_whole(literal(field), least, most, field.place());
  return [least, most, place = field.place(), number = number(field)](const Scope& scope) {
    return checked_whole(number(scope), least, most, place);
  };
}

Deferred<std::uint64_t> LaunchFields::count(const JsonField& field, std::uint64_t least, std::uint64_t most) {
  return whole_number(field, least, most);
}

Deferred<std::int64_t> LaunchFields::integer(const JsonField& field) {
  return whole_number(field, std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max());
}

Deferred<std::array<unsigned, 3>> LaunchFields::extent(const JsonField& field, const std::array<unsigned, 3>& largest) {
  const std::vector<JsonField> items = field.elements();
  if (items.empty() || items.size() > 3)
    throw field.error("expected one to three dimensions", "write X, [X, Y] or [X, Y, Z]");
  std::vector<Deferred<unsigned>> axes;
  axes.reserve(items.size());
  for (const JsonField& item : items) axes.push_back(whole_number(item, 1U, largest.at(axes.size())));
  return [axes](const Scope& scope) {
    std::array<unsigned, 3> extent{1, 1, 1};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) extent.at(axis) = axes[axis](scope);
    return extent;
  };
}

Deferred<std::string> LaunchFields::text(const JsonField& field) {
  const Template pattern(field.string(), field.place(), Template::Unfilled::error);
  pattern.collect_keys(keys_);
  return [pattern](const Scope& scope) {
    Fillings fillings;
    for (const auto& [name, value] : scope) fillings.emplace(name, value.text);
    return pattern.fill(fillings).text;
  };
}

}  // namespace gpukern
