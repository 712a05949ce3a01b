#include "tune/choices/tuned_query.h"

#include <algorithm>
#include <set>

#include "gpu/platform.h"
#include "manifest/variant_set.h"
#include "tune/choices/choice_check.h"
#include "tune/choices/tuning.h"

namespace gpukern {
namespace {

// What the application has set stays as it was spelled.
Query with_values(Query query, const Params& values) {
  for (const auto& [name, value] : values) {
    if (std::ranges::count(query.values(), name, &Params::value_type::first) == 0) query.set(name, value);
  }
  return query;
}

bool has_values(const StoredChoice& choice, const ProblemSpellings::Exact& spelling) {
  const Params problem = plain_spelling(choice.problem);
  return std::ranges::all_of(spelling.values,
                             [&](const auto& value) { return std::ranges::count(problem, value) > 0; });
}

bool has_size(const StoredChoice& choice, const ProblemSpellings::Exact& spelling) {
  return !spelling.size || choice.size == spelling.size;
}

// Tuning a parameter with several values has shown that any of them will do, so the first is its default.
Params first_values(const Family& family, Arch arch, std::set<std::string> tuned) try {
  const VariantSet all(family, {arch, OutputKind::cubin});
  for (const Parameter& parameter : all.parameters()) {
    if (parameter.values.size() < 2) tuned.erase(parameter.name);
  }
  const std::vector<Params> variants = tuned.empty() ? std::vector<Params>{} : all.list();
  return variants.empty() ? Params{} : values_named(variants.front(), tuned);
} catch (const Error&) {
  return {};  // The query itself will show the mistake.
}

TunedQuery tuned_by_file(const Query& query, const Destination& destination, Tuning& tuning,
                         const std::vector<Params>& refused) {
  const Family family = query.family();
  const std::vector<StoredChoice>& choices = tuning.choices_for(family);
  TunedQuery queries{.fallback = with_values(query, first_values(family, destination.arch, tuned_names(choices)))};
  if (tuning.is_off()) return queries;

  std::vector<ProblemSpellings::Exact> spellings = query.problem().exact;
  spellings.emplace_back();
  for (const ProblemSpellings::Exact& spelling : spellings) {
    const Query spelled = with_values(query, spelling.values);
    const auto is_usable = [&](const StoredChoice& choice) {
      return has_size(choice, spelling) && has_values(choice, spelling) &&
             std::ranges::count(refused, with_values(spelled, choice.values).values()) == 0 &&
             tuning.request_for(choice, spelling.values.empty() ? family : spelled.family());
    };
    if (const auto* choice = serving_choice(choices, {destination.arch, destination.device, query.size()}, is_usable)) {
      queries.chosen = with_values(spelled, choice->values);
      break;
    }
  }
  return queries;
}

// An image that the destination can use.
struct UsableImage {
  const BundledVariant* variant;
  Target target;
  const TuningInfo* tuning_info;  // It is null unless the kernel was tuned.

  bool is_only_chosen() const { return tuning_info != nullptr && tuning_info->is_only_chosen; }

  // A variant that needs 90a is no more the default for that than its neighbour for 90.
  Target plain_target() const { return {{target.arch.number}, target.output}; }
};

// Returns the usable images of the variants that have these values, with the default first.
std::vector<UsableImage> usable_images_among(const std::vector<BundledVariant>& variants, const Params& values,
                                             const Destination& destination) {
  std::vector<UsableImage> images;
  for (const BundledVariant& variant : variants) {
    for (const BundledImage& image : variant.images) {
      if (destination.can_use(image) && agrees(variant.params, values))
        images.push_back({&variant, image.target, variant.tuning_info_on(image.target.arch)});
    }
  }
  const auto position = [](const UsableImage& one) {
    return one.tuning_info != nullptr ? one.tuning_info->position : 0;
  };
  std::ranges::stable_sort(images, [&](const UsableImage& a, const UsableImage& b) {
    if (a.is_only_chosen() != b.is_only_chosen()) return b.is_only_chosen();
    if (a.plain_target() != b.plain_target()) return is_better(a.plain_target(), b.plain_target());
    if (position(a) != position(b)) return position(a) < position(b);
    // With no GPU named, the very target was asked for.
    return destination.device.empty() ? is_better(b.target, a.target) : is_better(a.target, b.target);
  });
  return images;
}

// Returns whether the first image's problem is the one that is asked for. If not, the query will be told what it leaves
// open. A variant for the same architecture is a rival even if the destination cannot use it, as with one for 90a
// alone.
bool is_one_tuned_problem(const std::vector<UsableImage>& images, const std::vector<BundledVariant>& variants,
                          const Params& values) {
  if (images.empty() || images.front().tuning_info == nullptr) return false;
  const UsableImage& first = images.front();
  return std::ranges::all_of(variants, [&](const BundledVariant& variant) {
    const UsableImage other{&variant, first.target, variant.tuning_info_on(first.target.arch)};
    const bool is_rival = variant.is_built_for(first.target.arch.number) && agrees(variant.params, values) &&
                          other.is_only_chosen() == first.is_only_chosen();
    return !is_rival || (other.tuning_info != nullptr && other.tuning_info->problem == first.tuning_info->problem);
  });
}

// Returns a bundle's choices as a tuning file would have them, but each with all of its variant's values.
std::vector<StoredChoice> choices_among(const std::vector<BundledVariant>& variants, const Params& values,
                                        const Destination& destination) {
  const std::vector<UsableImage> images = usable_images_among(variants, values, destination);
  std::vector<StoredChoice> choices;
  if (!is_one_tuned_problem(images, variants, values)) return choices;
  for (const auto& [variant, target, tuning_info] : images) {
    if (tuning_info == nullptr || tuning_info->problem != images.front().tuning_info->problem) continue;
    for (const auto& [device, size] : tuning_info->wins)
      choices.push_back({.device = device, .size = size, .values = variant->params, .arch = target.arch});
  }
  return choices;
}

// Returns the usual values of the parameters that only the launch uses, unless a default with equal code has a better
// target under other values.
Params launch_values_among(const std::vector<BundledVariant>& variants, const Params& usual,
                           const Destination& destination) {
  if (usual.empty()) return {};
  const std::vector<UsableImage> all = usable_images_among(variants, {}, destination);
  if (all.empty()) return {};
  const std::vector<UsableImage> plain = usable_images_among(variants, usual, destination);
  const bool is_plain_as_good = !plain.empty() && plain.front().plain_target() == all.front().plain_target() &&
                                plain.front().is_only_chosen() == all.front().is_only_chosen();
  std::set<std::string> names;
  for (const auto& value : usual) names.insert(value.first);
  return values_named((is_plain_as_good ? plain : all).front().variant->params, names);
}

TunedQuery tuned_by_bundle(const Query& query, const Destination& destination, const Tuning& tuning) {
  const std::vector<BundledVariant> variants = query.bundle()->find(query.name(), query.values());
  const Params launch_values = launch_values_among(variants, query.problem().usual, destination);
  const std::vector<UsableImage> images = usable_images_among(variants, launch_values, destination);
  TunedQuery queries{.fallback = with_values(query, is_one_tuned_problem(images, variants, launch_values)
                                                        ? images.front().variant->params
                                                        : launch_values)};
  if (tuning.is_off()) return queries;

  std::vector<ProblemSpellings::Exact> spellings = query.problem().exact;
  spellings.push_back({query.problem().usual});
  for (const ProblemSpellings::Exact& spelling : spellings) {
    const std::vector<StoredChoice> choices = choices_among(variants, spelling.values, destination);
    const auto is_usable = [&](const StoredChoice& choice) { return has_size(choice, spelling); };
    if (const auto* choice = serving_choice(choices, {destination.arch, destination.device, query.size()}, is_usable)) {
      queries.chosen = with_values(query, choice->values);
      break;
    }
  }
  return queries;
}

}  // namespace

bool has_choices(const Query& query, Tuning& tuning) {
  if (query.bundle() == nullptr) return !tuning.choices_for(query.declared()).empty();
  return query.bundle()->is_tuned() || !query.problem().usual.empty();
}

TunedQuery tuned(const Query& query, const Destination& destination, Tuning& tuning,
                 const std::vector<Params>& refused) {
  return query.bundle() != nullptr ? tuned_by_bundle(query, destination, tuning)
                                   : tuned_by_file(query, destination, tuning, refused);
}

}  // namespace gpukern
