#include "tune/bench_plan.h"

#include <algorithm>
#include <set>

#include "manifest/plan.h"
#include "manifest/variant_set.h"
#include "tune/choices/choice_check.h"
#include "tune/choices/tuning.h"
#include "tune/launchable.h"

namespace gpukern {
namespace {

// Whoever lists values for a tuned parameter wants to compare them.
bool lists_values_for(const std::set<std::string>& tuned, const Recipe& recipe) {
  return std::ranges::any_of(recipe.params, [&](const Parameter& parameter) {
    return tuned.contains(parameter.name) && parameter.selects_rows && parameter.values.size() > 1;
  });
}

class BenchPlanner {
 public:
  BenchPlanner(const std::vector<std::uint64_t>& sizes, const Device& device, Backend& backend)
      : sizes_(sizes), device_(device), tuning_(backend) {}

  void add(const Family& family, Target target) {
    const VariantSet set(family, target);
    if (!set.recipe().launch) return;
    std::vector<StoredChoice> choices = tuning_.is_off() ? std::vector<StoredChoice>{} : tuning_.choices_for(family);
    const std::set<std::string> tuned = tuned_names(choices);
    if (lists_values_for(tuned, set.recipe())) choices.clear();

    const auto sizes = sizes_for(*set.recipe().launch, sizes_);
    std::set<Params> covered;
    for (const Params& variant : set.list()) {
      const Params problem = set.problem_of(variant, tuned);
      if (covered.contains(problem)) continue;
      for (const auto size : sizes) {
        std::optional<Params> chosen;
        const auto is_usable = [&](const StoredChoice& choice) {
          chosen = agrees(problem, choice.problem) ? variant_for(choice, family, set, target) : std::nullopt;
          if (chosen && set.problem_of(*chosen, tuned) != problem) chosen.reset();
          return chosen.has_value();
        };
        const bool is_tuned = serving_choice(choices, {target.arch, device_.name, size}, is_usable) != nullptr;
        if (is_tuned) covered.insert(problem);
        add_case(family, set, chosen.value_or(variant), size).subject.is_tuned = is_tuned;
      }
    }
  }

  BenchPlan take() { return std::move(plan_); }

 private:
  // Returns the variant that the choice's values give for `target`. They may have been measured with another target.
  std::optional<Params> variant_for(const StoredChoice& choice, const Family& family, const VariantSet& set,
                                    Target target) {
    if (!tuning_.request_for(choice, family) || family.layers_for(choice.arch) != family.layers_for(target.arch))
      return std::nullopt;
    std::vector<TuningAxis> axes;
    axes.reserve(choice.values.size());
    for (const auto& [name, value] : choice.values) axes.push_back({name, {Value::untyped(value)}});
    for (Params& variant : VariantSet(family, target, axes).list(VariantSet::IfMistaken::leave_out)) {
      if (agrees(variant, choice.problem) && tuning_.keeps_budget(choice, family, set.request(variant)))
        return std::move(variant);
    }
    return std::nullopt;
  }

  KernelCase& add_case(const Family& family, const VariantSet& set, const Params& variant,
                       std::optional<std::uint64_t> size) {
    const std::vector<Request>& requests = plan_.requests;
    if (requests.empty() || requests.back().origin.name != family.name || requests.back().origin.params != variant) {
      plan_.requests.push_back(set.request(variant));
      plan_.cases.emplace_back();
    }
    return plan_.cases.back().emplace_back(kernel_case(family.name, variant, set.recipe(), device_, size));
  }

  const std::vector<std::uint64_t>& sizes_;
  const Device& device_;
  Tuning tuning_;
  BenchPlan plan_;
};

}  // namespace

BenchPlan plan_bench(const std::vector<Family>& families, const TargetOptions& targets,
                     const std::vector<std::uint64_t>& sizes, const Device& device, Backend& backend) {
  const auto target_of = [&](const Family& family) {
    return target_on(device, targets, family, backend.tools.compilers(family.tool()), backend.warnings);
  };
  // The plan is made only for its checks, so that `bench` refuses what any other command would.
  const Plan checked(families, [&](const Family& family) {
    const auto target = target_of(family);
    return target ? std::vector{*target} : std::vector<Target>{};
  });

  BenchPlanner planner(sizes, device, backend);
  for (const Family& family : families) {
    if (const auto target = target_of(family)) planner.add(family, *target);
  }
  BenchPlan plan = planner.take();
  if (plan.requests.empty()) throw no_launch_for(device);
  return plan;
}

}  // namespace gpukern
