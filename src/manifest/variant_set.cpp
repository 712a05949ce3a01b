#include "manifest/variant_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "expr/scalar.h"
#include "manifest/request_builder.h"

namespace gpukern {
namespace {

// Returns the parameters as the manifest alone has them, without the values of a command line or a query.
std::map<std::string, Parameter> declared_parameters(const Family& family, const std::vector<bool>& chosen_layers) {
  const auto is_declared = [](const Parameter& parameter) { return !parameter.selects_rows; };
  std::map<std::string, Parameter> by_name;
  for (const Parameter& parameter : Recipe::of_layers(family.recipes_in(chosen_layers), is_declared).params)
    by_name.emplace(parameter.name, parameter);
  return by_name;
}

bool is_dtype(const Parameter& parameter) {
  if (parameter.type) return parameter.type == ValueType::dtype;
  return std::ranges::all_of(parameter.values,
                             [](const Value& value) { return size_of_dtype(value.text).has_value(); });
}

std::set<std::string_view> keys_of_rows(const Recipe& recipe) {
  std::set<std::string_view> keys;
  for (const Row& row : recipe.rows) {
    for (const auto& value : row.values) keys.insert(value.first);
  }
  return keys;
}

std::vector<Value> without_repeats(const std::vector<Value>& values) {
  std::set<std::string> seen;
  std::vector<Value> distinct;
  std::ranges::copy_if(values, std::back_inserter(distinct),
                       [&](const Value& value) { return seen.insert(value.text).second; });
  return distinct;
}

Recipe recipe_with(const Family& family, Arch arch, const std::vector<TuningAxis>& axes) {
  Recipe recipe = family.recipe_of(family.layers_for(arch));
  if (!recipe.has_code()) {
    throw Error(ErrorKind::input, fmt::format("{} has no sources for sm_{}", family.name, arch.name()),
                "give it sources, or limit it with arch");
  }
  for (const TuningAxis& axis : axes) {
    const auto parameter = std::ranges::find(recipe.params, axis.name, &Parameter::name);
    if (parameter == recipe.params.end())
      throw Error(ErrorKind::input, fmt::format("{} has no parameter called {}", family.name, axis.name));
    parameter->values = axis.values;
    parameter->expression.reset();
  }
  return recipe;
}

}  // namespace

std::vector<TuningAxis> tuning_axes(const Family& family, Arch arch) {
  const std::vector<bool> layers = family.layers_for(arch);
  const Recipe recipe = family.recipe_of(layers);
  const std::map<std::string, Parameter> declared = declared_parameters(family, layers);
  const std::set<std::string_view> in_rows = keys_of_rows(recipe);
  std::vector<TuningAxis> marked;
  std::vector<TuningAxis> varying;
  for (const Parameter& parameter : recipe.params) {
    if (parameter.is_macro || in_rows.contains(parameter.name)) continue;
    const auto found = declared.find(parameter.name);
    const Parameter& own = found != declared.end() ? found->second : parameter;
    if (!own.tune.empty()) {
      marked.push_back({parameter.name, without_repeats(parameter.selects_rows ? parameter.values : own.tune)});
    } else if (std::max(own.values.size(), parameter.values.size()) > 1 && !is_dtype(parameter)) {
      varying.push_back({parameter.name, without_repeats(parameter.values)});
    }
  }
  return marked.empty() ? varying : marked;
}

VariantSet::VariantSet(const Family& family, Target target, const std::vector<TuningAxis>& axes)
    : name_(family.name),
      target_(target),
      recipe_(recipe_with(family, target.arch, axes)),
      matrix_(recipe_.params, recipe_) {
  const std::set<std::string_view> in_rows = keys_of_rows(recipe_);
  for (const Parameter& parameter : recipe_.params) {
    if (parameter.expression && !in_rows.contains(parameter.name)) derived_.insert(parameter.name);
  }
}

std::vector<Params> VariantSet::list(IfMistaken if_mistaken) const {
  std::vector<Params> variants;
  for (std::size_t index = 0; index < matrix_.size(); ++index) {
    try {
      if (auto variant = matrix_.variant(index, target_.arch.number)) variants.push_back(std::move(*variant));
    } catch (const Error&) {
      if (if_mistaken == IfMistaken::refuse) throw;
    }
  }
  return variants;
}

Params VariantSet::problem_of(const Params& variant, const std::set<std::string>& tuned) const {
  Params problem;
  std::ranges::copy_if(variant, std::back_inserter(problem), [&](const auto& value) {
    return !tuned.contains(value.first) && !derived_.contains(value.first);
  });
  std::ranges::sort(problem);
  return problem;
}

Request VariantSet::request(Params variant) const {
  return build_request(name_, recipe_, matrix_.parameters(), std::move(variant), target_);
}

Params values_named(Params variant, const std::set<std::string>& names) {
  std::erase_if(variant, [&](const auto& value) { return !names.contains(value.first); });
  return variant;
}

}  // namespace gpukern
