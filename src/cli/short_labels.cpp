#include "cli/short_labels.h"

#include <set>
#include <string_view>
#include <utility>

namespace gpukern {
namespace {

constexpr std::size_t kMostParamsInFull = 6;

// Removes from `params` the values that `others` has too, or else those that it lacks.
void remove_values(Params& params, const Params& others, bool if_shared) {
  const std::set<std::pair<std::string_view, std::string_view>> known(others.begin(), others.end());
  std::erase_if(params, [&](const auto& value) { return known.contains(value) == if_shared; });
}

}  // namespace

void ShortLabels::add(const std::string& name, const Params& params) {
  if (params.size() <= kMostParamsInFull) return;
  remove_values(shared_.try_emplace(name, params).first->second, params, /*if_shared=*/false);
}

std::string ShortLabels::label(const std::string& name, Params params) const {
  if (const auto shared = shared_.find(name); shared != shared_.end())
    remove_values(params, shared->second, /*if_shared=*/true);
  return variant_label(name, params);
}

std::string ShortLabels::legend() const {
  std::string lines;
  for (const auto& [name, params] : shared_) {
    if (!params.empty()) lines += "In every row: " + variant_label(name, params) + "\n";
  }
  return lines;
}

}  // namespace gpukern
