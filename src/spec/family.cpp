#include "spec/family.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "util/strings.h"

namespace gpukern {

std::vector<bool> Family::layers_for(Arch target) const {
  std::vector<bool> chosen;
  chosen.reserve(layers.size());
  for (const Layer& layer : layers) chosen.push_back(!layer.only_for || covers(*layer.only_for, target));
  return chosen;
}

std::vector<const Recipe*> Family::recipes_in(const std::vector<bool>& chosen_layers) const {
  std::vector<const Recipe*> recipes;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (chosen_layers[i]) recipes.push_back(layers[i].recipe.get());
  }
  return recipes;
}

Recipe Family::recipe_of(const std::vector<bool>& chosen_layers) const {
  const std::set<std::string> used = used_keys();
  Recipe recipe = Recipe::of_layers(recipes_in(chosen_layers), [&](const Parameter& parameter) {
    return parameter.is_macro || used.contains(parameter.name);
  });
  for (Row& row : recipe.rows)
    std::erase_if(row.values, [&](const auto& value) { return !used.contains(value.first); });
  if (std::ranges::all_of(recipe.rows, [](const Row& row) { return row.values.empty(); })) recipe.rows.clear();
  return recipe;
}

bool Family::has_launch() const {
  return std::ranges::any_of(layers, [](const Layer& layer) { return layer.recipe->launch != nullptr; });
}

std::set<std::string> Family::used_keys() const {
  std::set<std::string> used;
  std::multimap<std::string, const Expression*> shared_expressions;
  for (const Layer& layer : layers) {
    layer.recipe->collect_keys(used);
    for (const Parameter& parameter : layer.recipe->params) {
      if (!parameter.expression) continue;
      if (layer.is_shared) {
        shared_expressions.emplace(parameter.name, &*parameter.expression);
      } else {
        used.insert(parameter.expression->variables().begin(), parameter.expression->variables().end());
      }
    }
  }
  // A shared parameter's expression counts only if the parameter itself is used.
  for (std::vector<std::string> pending(used.begin(), used.end()); !pending.empty();) {
    const auto [first, last] = shared_expressions.equal_range(pending.back());
    pending.pop_back();
    for (auto entry = first; entry != last; ++entry) {
      for (const std::string& variable : entry->second->variables()) {
        if (used.insert(variable).second) pending.push_back(variable);
      }
    }
  }
  return used;
}

void refuse_unused_keys(const Recipe& recipe, const std::set<std::string>& used) {
  const auto check = [&](const std::string& key, const std::string& place) {
    if (used.contains(key)) return;
    const auto similar = nearest(key, {used.begin(), used.end()});
    std::string fix =
        fmt::format("write ${0}$ where it belongs, define it as a macro if that is what {0} is, or remove it", key);
    if (similar && (key.size() > 1 || lower_case(key) == lower_case(*similar)))
      fix = fmt::format("did you mean {}?", *similar);
    throw Error(ErrorKind::input,
                fmt::format("{}: the key {} is unused: no placeholder or expression names it", place, key), fix);
  };
  for (const Parameter& parameter : recipe.params) {
    if (!parameter.is_macro) check(parameter.name, parameter.place);
  }
  for (const Row& row : recipe.rows) {
    for (const auto& value : row.values) check(value.first, row.place);
  }
}

}  // namespace gpukern
