#include "tune/search/choice_store.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "tune/choices/choice_check.h"
#include "tune/choices/tuning.h"
#include "tune/search/problem_space.h"

namespace gpukern {
namespace {

// Returns the family with nothing of the command line but the values that name the choice's problem.
Family manifest_alone(const Family& family, const StoredChoice& choice) {
  Family alone = left_open(family, tuned_names({choice}));
  alone.layers.back().recipe = std::make_shared<const Recipe>(Recipe{.params = alone.layers.back().recipe->params});
  return alone;
}

}  // namespace

std::map<std::uint64_t, Params> stored_variants(const StoredChoice& work, const Family& family, Backend& backend) {
  std::map<std::uint64_t, Params> variants;
  const std::string file = tuning_file_for(family, backend.settings);
  if (backend.settings.no_tuning || !path_exists(file)) return variants;
  for (const StoredChoice& choice : read_tuning_file(file)) {
    if (!choice.is_for_the_same_work(work)) continue;
    auto request = check_choice(choice, family, backend).request;
    if (!request) request = check_choice(choice, left_open(family, tuned_names({choice})), backend).request;
    if (request) variants[choice.size] = request->origin.params;
  }
  return variants;
}

bool store_choice(StoredChoice choice, const Family& family, Backend& backend) {
  const auto by_manifest = [&](const StoredChoice& one) {
    return check_choice(one, manifest_alone(family, one), backend);
  };
  note_unlisted_values(choice, manifest_alone(family, choice));
  Family declared = family;
  declared.layers.pop_back();
  note_unlisted_problem(choice, declared);
  const bool needs_options = !by_manifest(choice).why_void.empty();
  const auto is_in_its_place = [&](const StoredChoice& old) {
    return old.is_for_the_same_work(choice) && old.size == choice.size;
  };
  // Void choices are removed, since nothing else would ever end their warnings.
  const auto is_void = [&](const StoredChoice& old) {
    return old.is_for_the_same_work(choice) && !by_manifest(old).why_void.empty() &&
           !check_choice(old, family, backend).why_void.empty();
  };

  bool is_stored = false;
  update_tuning_file(tuning_file_for(family, backend.settings), [&](std::vector<StoredChoice>& choices) {
    const auto old = std::ranges::find_if(choices, is_in_its_place);
    is_stored = !needs_options || old == choices.end() || !by_manifest(*old).request;
    if (!is_stored) return;
    std::erase_if(choices, [&](const StoredChoice& other) { return is_in_its_place(other) || is_void(other); });
    choices.push_back(choice);
  });
  if (needs_options) {
    backend.warnings.warn(
        fmt::format("the winner for {} holds only with this command's options{}; give such choices a file of their own "
                    "with --tuning",
                    choice.label(), is_stored ? "" : ", so it does not replace the stored choice"));
  }
  return is_stored;
}

}  // namespace gpukern
