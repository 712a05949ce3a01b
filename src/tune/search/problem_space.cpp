#include "tune/search/problem_space.h"

#include <algorithm>
#include <map>

namespace gpukern {
namespace {

void put_default_first(ProblemSpace& space, const Params& variant) {
  const Params values = values_named(variant, space.tuned);
  std::erase_if(space.variants, [&](const Params& other) { return values_named(other, space.tuned) == values; });
  space.variants.insert(space.variants.begin(), variant);
  space.has_default = true;
}

}  // namespace

std::vector<ProblemSpace> problem_spaces(const Family& family, Target target) {
  const std::vector<TuningAxis> axes = tuning_axes(family, target.arch);
  ProblemSpace blank{std::make_shared<const VariantSet>(family, target, axes)};
  blank.ruled_out = 1;
  for (const TuningAxis& axis : axes) {
    blank.tuned.insert(axis.name);
    blank.ruled_out *= axis.values.size();
  }

  std::vector<ProblemSpace> spaces;
  std::map<Params, std::size_t> positions;
  const auto space_of = [&](const Params& variant) -> ProblemSpace& {
    const auto [entry, is_new] = positions.emplace(blank.set->problem_of(variant, blank.tuned), spaces.size());
    if (is_new) spaces.emplace_back(blank).problem = entry->first;
    return spaces[entry->second];
  };
  for (Params& variant : blank.set->list(VariantSet::IfMistaken::leave_out)) {
    ProblemSpace& space = space_of(variant);
    if (space.ruled_out == 0) continue;  // The problem is listed twice.
    --space.ruled_out;
    space.variants.push_back(std::move(variant));
  }

  // A value that was set may not go with the other defaults, and that is no reason not to tune.
  const auto if_mistaken = spaces.empty() ? VariantSet::IfMistaken::refuse : VariantSet::IfMistaken::leave_out;
  for (const Params& variant : VariantSet(family, target).list(if_mistaken)) {
    if (ProblemSpace& space = space_of(variant); !space.has_default) put_default_first(space, variant);
  }
  if (spaces.empty()) {
    throw blank.set->recipe().where.front().error("`where` leaves no variant of " + family.name,
                                                  "loosen it, or give other values");
  }
  return spaces;
}

Family left_open(Family family, const std::set<std::string>& names) {
  auto command_line = std::make_shared<Recipe>(*family.layers.back().recipe);
  std::erase_if(command_line->params, [&](const Parameter& parameter) { return names.contains(parameter.name); });
  family.layers.back().recipe = std::move(command_line);
  return family;
}

std::optional<Params> manifests_default(const Family& family, Target target, const ProblemSpace& space) try {
  for (Params& variant : VariantSet(left_open(family, space.tuned), target).list(VariantSet::IfMistaken::leave_out)) {
    if (space.set->problem_of(variant, space.tuned) == space.problem) return std::move(variant);
  }
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;  // Only the command line gives a parameter its values.
}

}  // namespace gpukern
