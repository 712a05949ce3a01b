#include "tune/tuner.h"

#include <algorithm>
#include <map>

#include "batch/launchable.h"
#include "choices/choice_check.h"
#include "choices/tuning.h"
#include "store/trim.h"
#include "tune/choice_store.h"
#include "util/codec.h"
#include "util/paths.h"

namespace gpukern {
namespace {

struct Assignment {
  const Family& family;
  Target target;
  ProblemSpace space;
  std::vector<std::optional<std::uint64_t>> sizes;
};

std::vector<Assignment> assignments_of(const TuneOrder& order, Backend& backend, const Device& device) {
  std::vector<Assignment> assignments;
  for (const Family& family : order.families) {
    const auto target = target_on(device, order.targets, family, backend.compiler, backend.warnings);
    if (!target || !family.recipe_of(family.layers_for(target->arch)).launch) continue;
    for (ProblemSpace& space : problem_spaces(family, *target)) {
      space.set->request(space.variants.front());  // A mistake that all variants have should show before any is run.
      auto sizes = sizes_for(*space.set->recipe().launch, order.sizes);
      assignments.push_back({family, *target, std::move(space), std::move(sizes)});
    }
  }
  if (assignments.empty()) throw no_launch_for(device);
  return assignments;
}

// Commands that tune the same things on the same GPU share one.
std::string log_path(const std::vector<Assignment>& assignments, const TuneOrder& order, const Settings& settings,
                     const Device& device) {
  if (!settings.may_write() || settings.cache_folder.empty()) return "";
  Digest name = digest_of_fields(device.name, order.cache);
  for (const auto& [family, target, space, sizes] : assignments)
    name = digest_of_fields(name, family.manifest, family.name, space.problem, sizes);
  return join_path(join_path(settings.cache_folder, kTrialLogFolder), name.hex());
}

StoredChoice choice_of(const Assignment& assignment, const ContestResult& result, BuildQueue& builds,
                       const Device& device) {
  const Trial& winner = result.trials[result.ranking.front()];
  StoredChoice choice{.kernel = tuning_name_of(assignment.family),
                      .problem = result.problem,
                      .device = device.name,
                      .size = result.size,
                      .values = values_named(winner.params, result.tuned),
                      .time_us = *winner.time_us(),
                      .default_time_us = result.default_time_us()};
  note_program(choice, assignment.space.set->request(winner.params),
               *builds.wait_for(result.ranking.front()).dependencies);
  return choice;
}

// The variants that a problem's contests build: those of its space, and then the guests from outside it.
class Roster {
 public:
  Roster(const Assignment& assignment, Backend& backend, const Device& device)
      : set_(*assignment.space.set), variants_(assignment.space.variants) {
    const auto& [family, target, space, sizes] = assignment;
    const std::optional<Guest> standard = invite(manifests_default(family, target, space));
    const StoredChoice work{.kernel = tuning_name_of(family), .problem = space.problem, .device = device.name};
    const std::map<std::uint64_t, Params> stored = stored_variants(work, family, backend);
    for (const auto size : sizes) {
      const auto found = stored.find(size.value_or(0));
      guests_[size] = {standard, found != stored.end() ? invite(found->second) : std::nullopt};
    }
  }

  Request request(std::size_t build) const { return set_.request(variants_[build]); }
  const Guests& guests_at(std::optional<std::uint64_t> size) const { return guests_.at(size); }

 private:
  std::optional<Guest> invite(const std::optional<Params>& variant) {
    const auto name = &Params::value_type::first;
    if (!variant || !std::ranges::equal(*variant, variants_.front(), {}, name, name)) return std::nullopt;
    const auto is_it = [&](const Params& other) { return agrees(other, *variant); };
    const std::size_t build = std::ranges::find_if(variants_, is_it) - variants_.begin();
    if (build == variants_.size()) variants_.push_back(*variant);
    return Guest{variants_[build], build};
  }

  const VariantSet& set_;
  std::vector<Params> variants_;
  std::map<std::optional<std::uint64_t>, Guests> guests_;
};

}  // namespace

void check_tuning_files(const TuneOrder& order, const Settings& settings) {
  for (const Family& family : order.families) {
    const std::string file = tuning_file_for(family, settings);
    if (!order.stores) {
      if (!settings.no_tuning) read_choices_for(family, settings);
    } else if (file.empty()) {
      throw Error(ErrorKind::input, "there is no place for the choices for " + family.name,
                  "name a file with --tuning");
    } else {
      check_tuning_file_can_be_updated(file);
    }
  }
}

void tune(const TuneOrder& order, Backend& backend, KernelMeter& meter, TuneListener& listener) {
  using Clock = ContestRules::Clock;
  const Clock::time_point start = Clock::now();
  const std::vector<Assignment> assignments = assignments_of(order, backend, meter.device());
  TrialLog log(log_path(assignments, order, backend.settings, meter.device()), order.resumes, backend.warnings);
  ContestRules rules{.strategy = order.strategy,
                     .seed = order.seed,
                     .patience = order.patience,
                     .on_progress = [&](const ContestResult& so_far) { listener.on_progress(so_far); }};
  std::size_t contests_left = 0;
  for (const Assignment& assignment : assignments) contests_left += assignment.sizes.size();

  for (const Assignment& assignment : assignments) {
    const Family& family = assignment.family;
    const ProblemSpace& space = assignment.space;
    rules.must_be_checked = order.stores && !space.tuned.empty();
    const Roster roster(assignment, backend, meter.device());
    BuildQueue builds(backend.engine, [&](std::size_t build) { return roster.request(build); });
    for (const auto size : assignment.sizes) {
      if (order.budget) {
        const Clock::time_point now = Clock::now();
        rules.deadline =
            now + std::chrono::duration_cast<Clock::duration>((*order.budget - (now - start)) / contests_left--);
      }
      const ContestResult result =
          hold_contest(family.name, space, size, roster.guests_at(size), rules, builds, meter, log);
      // With nothing to tune there is nothing to choose.
      const bool is_stored = order.stores && !result.failure && !space.tuned.empty() &&
                             (result.is_won_from_outside() ||
                              store_choice(choice_of(assignment, result, builds, meter.device()), family, backend));
      listener.on_result(result, is_stored ? tuning_file_for(family, backend.settings) : "");
    }
  }
  log.remove();
}

}  // namespace gpukern
