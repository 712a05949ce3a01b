#include "spec/launch.h"

#include <map>
#include <string_view>

namespace gpukern {

Scope launch_scope(const std::vector<Parameter>& parameters, const Params& variant, int arch, int multiprocessors,
                   std::optional<std::uint64_t> size) {
  std::map<std::string_view, const Parameter*> by_name;
  for (const Parameter& parameter : parameters) by_name.emplace(parameter.name, &parameter);
  Scope scope;
  for (const auto& [name, text] : variant) {
    const Parameter* const parameter = by_name[name];
    const Value value = Value::untyped(text);
    scope.emplace(name, parameter == nullptr ? value : parameter->typed(value, parameter->place));
  }
  scope.emplace("arch", Value::of(arch));
  scope.emplace("multiprocessors", Value::of(multiprocessors));
  if (size) scope.emplace("size", Value::of(static_cast<std::int64_t>(*size)));
  return scope;
}

}  // namespace gpukern
