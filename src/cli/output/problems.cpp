#include "cli/output/problems.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"

namespace gpukern {

void Problems::add(std::size_t index, const Result& result) {
  if (result.has_image() && result.diagnostics.empty()) return;
  subjects_[index] = {variant_label(result.name, result.params), result.target.name()};

  const bool did_not_compile = result.failure && result.image().empty();
  std::size_t place = 0;
  for (const Diagnostic& diagnostic : result.diagnostics) {
    if (diagnostic.with_source.empty()) continue;
    add_problem(diagnostic.headline, {{index, place++}, diagnostic.with_source, "", true, did_not_compile});
  }
  if (result.failure && (!result.failure->cause.empty() || place == 0)) {
    const std::string cause =
        result.failure->cause.empty() ? "the compiler failed without a word" : result.failure->cause;
    add_problem(cause, {{index, place}, cause, result.failure->fix, false, true});
  } else if (result.status == Status::miss) {
    const std::string cause = "not in the cache: " + result.reason;
    constexpr const char* fix =
        "run `gpukern warm` with the same inputs, or leave out --no-compile and GPUKERN_NO_COMPILE";
    add_problem(cause, {{index, place}, cause, fix, false, true});
  }
}

void Problems::add_problem(const std::string& identity, Problem problem) {
  const std::size_t index = problem.order.first;
  const auto [entry, is_new] = problems_.try_emplace({problem.is_error, identity}, problem);
  Problem& known = entry->second;
  if (!is_new && problem.order < known.order) {
    problem.results = std::move(known.results);
    known = std::move(problem);
  }
  known.results.insert(index);
}

void Problems::show(Console& console) const {
  std::vector<const Problem*> shown;
  for (const auto& [identity, problem] : problems_) {
    if (problem.is_error || !console.quiet) shown.push_back(&problem);
  }
  // Errors come last, where the eye lands.
  std::ranges::sort(shown, {}, [](const Problem* problem) { return std::pair(problem->is_error, problem->order); });

  const std::set<std::size_t>* under_heading = nullptr;
  for (const Problem* problem : shown) {
    const std::string subjects = name_subjects(problem->results);
    if (!problem->is_diagnostic) {
      console.error(fmt::format("{}: {}", subjects, problem->text), problem->fix);
      under_heading = nullptr;
      continue;
    }
    if (under_heading == nullptr || *under_heading != problem->results) {
      if (problem->is_error) console.error("cannot compile " + subjects);
      if (!problem->is_error) console.warn("in " + subjects);
      under_heading = &problem->results;
    }
    console.show_diagnostic(problem->text);
  }
}

// Returns "a[W=1], a[W=2] for sm_80, sm_90; b for sm_90". The results of one variant are neighbours in a workload.
std::string Problems::name_subjects(const std::set<std::size_t>& results) const {
  std::vector<std::pair<std::string, std::vector<std::string>>> targets_by_variant;
  for (const std::size_t index : results) {
    const Subject& subject = subjects_.at(index);
    if (targets_by_variant.empty() || targets_by_variant.back().first != subject.variant) {
      targets_by_variant.push_back({subject.variant, {}});
    }
    targets_by_variant.back().second.push_back(subject.target);
  }

  std::vector<std::string> groups;
  std::vector<std::string> variants;
  for (auto item = targets_by_variant.begin(); item != targets_by_variant.end(); ++item) {
    variants.push_back(item->first);
    if (item + 1 != targets_by_variant.end() && (item + 1)->second == item->second) continue;
    groups.push_back(fmt::format("{} for {}", join_some(variants, 4, ", "), join(item->second, ", ")));
    variants.clear();
  }
  return join_some(groups, 4, "; ");
}

}  // namespace gpukern
