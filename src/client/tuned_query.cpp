#include "client/tuned_query.h"

#include <algorithm>

#include "choices/choice_check.h"
#include "choices/choice_rule.h"
#include "client/platform.h"
#include "spec/variant_set.h"

namespace gpukern {
namespace {

// What the application has set stays as it was spelled.
Query with_values(Query query, const Params& values) {
  for (const auto& [name, value] : values) {
    if (std::ranges::count(query.values(), name, &Params::value_type::first) == 0) query.set(name, value);
  }
  return query;
}

bool has_values(const StoredChoice& choice, const JobWordings::Exact& wording) {
  const Params problem = plain_spelling(choice.problem);
  return std::ranges::all_of(wording.values, [&](const auto& value) { return std::ranges::count(problem, value) > 0; });
}

bool has_size(const StoredChoice& choice, const JobWordings::Exact& wording) {
  return !wording.size || choice.size == wording.size;
}

// Tuning a parameter with several values has shown that any of them will do, so the first is its default.
Params first_values(const Family& family, Arch arch, std::set<std::string> tuned) try {
  const VariantSet all(family, {arch, Output::cubin});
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

  std::vector<JobWordings::Exact> wordings = query.job().exact;
  wordings.emplace_back();
  for (const JobWordings::Exact& wording : wordings) {
    const Query worded = with_values(query, wording.values);
    const auto is_usable = [&](const StoredChoice& choice) {
      return has_size(choice, wording) && has_values(choice, wording) &&
             std::ranges::count(refused, with_values(worded, choice.values).values()) == 0 &&
             tuning.request_for(choice, wording.values.empty() ? family : worded.family());
    };
    if (const auto* choice = serving_choice(choices, {destination.arch, destination.device, query.size()}, is_usable)) {
      queries.chosen = with_values(worded, choice->values);
      break;
    }
  }
  return queries;
}

// An image that the destination can use.
struct Entrant {
  const BundledVariant* variant;
  Target target;
  const Standing* standing;  // Null unless its kernel was tuned.

  bool is_only_chosen() const { return standing != nullptr && standing->is_only_chosen; }

  // A variant that needs 90a is no more the default for that than its neighbour for 90.
  Target plain_target() const { return {{target.arch.number}, target.output}; }
};

// Of those with these values, the default first.
std::vector<Entrant> entrants_among(const std::vector<BundledVariant>& variants, const Params& values,
                                    const Destination& destination) {
  std::vector<Entrant> entrants;
  for (const BundledVariant& variant : variants) {
    for (const BundledImage& image : variant.images) {
      if (destination.can_use(image) && agrees(variant.params, values))
        entrants.push_back({&variant, image.target, variant.standing_on(image.target.arch)});
    }
  }
  const auto position = [](const Entrant& one) { return one.standing != nullptr ? one.standing->position : 0; };
  std::ranges::stable_sort(entrants, [&](const Entrant& a, const Entrant& b) {
    if (a.is_only_chosen() != b.is_only_chosen()) return b.is_only_chosen();
    if (a.plain_target() != b.plain_target()) return is_better(a.plain_target(), b.plain_target());
    if (position(a) != position(b)) return position(a) < position(b);
    // With no GPU named, the very target was asked for.
    return destination.device.empty() ? is_better(b.target, a.target) : is_better(a.target, b.target);
  });
  return entrants;
}

// Whether the first entrant's problem is the one that is asked for. If not, the query will be told what it leaves open.
// A variant for the same architecture is a rival even if the destination cannot use it, as with one for 90a alone.
bool is_one_tuned_problem(const std::vector<Entrant>& entrants, const std::vector<BundledVariant>& variants,
                          const Params& values) {
  if (entrants.empty() || entrants.front().standing == nullptr) return false;
  const Entrant& first = entrants.front();
  return std::ranges::all_of(variants, [&](const BundledVariant& variant) {
    const Entrant other{&variant, first.target, variant.standing_on(first.target.arch)};
    const bool is_rival = variant.is_built_for(first.target.arch.number) && agrees(variant.params, values) &&
                          other.is_only_chosen() == first.is_only_chosen();
    return !is_rival || (other.standing != nullptr && other.standing->problem == first.standing->problem);
  });
}

// As a tuning file would have them, but with all of the variant's values.
std::vector<StoredChoice> choices_among(const std::vector<BundledVariant>& variants, const Params& values,
                                        const Destination& destination) {
  const std::vector<Entrant> entrants = entrants_among(variants, values, destination);
  std::vector<StoredChoice> choices;
  if (!is_one_tuned_problem(entrants, variants, values)) return choices;
  for (const auto& [variant, target, standing] : entrants) {
    if (standing == nullptr || standing->problem != entrants.front().standing->problem) continue;
    for (const auto& [device, size] : standing->wins)
      choices.push_back({.device = device, .size = size, .values = variant->params, .arch = target.arch});
  }
  return choices;
}

// The job's usual values, unless a default with equal code has a better target under others.
Params launch_values_among(const std::vector<BundledVariant>& variants, const Params& usual,
                           const Destination& destination) {
  if (usual.empty()) return {};
  const std::vector<Entrant> all = entrants_among(variants, {}, destination);
  if (all.empty()) return {};
  const std::vector<Entrant> plain = entrants_among(variants, usual, destination);
  const bool is_plain_as_good = !plain.empty() && plain.front().plain_target() == all.front().plain_target() &&
                                plain.front().is_only_chosen() == all.front().is_only_chosen();
  std::set<std::string> names;
  for (const auto& value : usual) names.insert(value.first);
  return values_named((is_plain_as_good ? plain : all).front().variant->params, names);
}

TunedQuery tuned_by_bundle(const Query& query, const Destination& destination, const Tuning& tuning) {
  const std::vector<BundledVariant> variants = query.bundle()->find(query.name(), query.values());
  const Params launch_values = launch_values_among(variants, query.job().usual, destination);
  const std::vector<Entrant> entrants = entrants_among(variants, launch_values, destination);
  TunedQuery queries{.fallback = with_values(query, is_one_tuned_problem(entrants, variants, launch_values)
                                                        ? entrants.front().variant->params
                                                        : launch_values)};
  if (tuning.is_off()) return queries;

  std::vector<JobWordings::Exact> wordings = query.job().exact;
  wordings.push_back({query.job().usual});
  for (const JobWordings::Exact& wording : wordings) {
    const std::vector<StoredChoice> choices = choices_among(variants, wording.values, destination);
    const auto is_usable = [&](const StoredChoice& choice) { return has_size(choice, wording); };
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
  return query.bundle()->has_choices() || !query.job().usual.empty();
}

TunedQuery tuned(const Query& query, const Destination& destination, Tuning& tuning,
                 const std::vector<Params>& refused) {
  return query.bundle() != nullptr ? tuned_by_bundle(query, destination, tuning)
                                   : tuned_by_file(query, destination, tuning, refused);
}

}  // namespace gpukern
