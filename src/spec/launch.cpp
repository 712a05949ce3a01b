#include "spec/launch.h"

#include <algorithm>

namespace gpukern {

Scope launch_scope(const std::vector<Parameter>& parameters, const Params& variant, int arch, int multiprocessors,
                   std::optional<std::uint64_t> size) {
  Scope scope;
  for (const auto& [name, text] : variant) {
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    const Value value = Value::untyped(text);
    scope.emplace(name, parameter == parameters.end() ? value : parameter->typed(value, parameter->place));
  }
  scope.emplace("arch", Value::of(arch));
  scope.emplace("multiprocessors", Value::of(multiprocessors));
  if (size) scope.emplace("size", Value::of(static_cast<std::int64_t>(*size)));
  return scope;
}

}  // namespace gpukern
