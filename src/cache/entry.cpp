#include "cache/entry.h"

#include <algorithm>

namespace gpukern {

const Candidate* Entry::find(const Candidate& like) const {
  const auto found =
      std::ranges::find_if(candidates, [&](const Candidate& one) { return one.has_same_conditions(like); });
  return found == candidates.end() ? nullptr : &*found;
}

bool Entry::has(const Candidate& candidate) const {
  const Candidate* const twin = find(candidate);
  return twin != nullptr && twin->output == candidate.output;
}

void Entry::add(const Candidate& candidate) {
  // This is enough for a developer's branches and toolchains, and few enough that a miss checks them all quickly.
  constexpr std::size_t most_candidates = 32;
  std::erase_if(candidates, [&](const Candidate& old) { return old.has_same_conditions(candidate); });
  candidates.insert(candidates.begin(), candidate);
  if (candidates.size() > most_candidates) candidates.resize(most_candidates);
}

bool Entry::merge(const Entry& newer) {
  std::vector<Candidate> lacking(newer.candidates.rbegin(), newer.candidates.rend());
  std::erase_if(lacking, [&](const Candidate& candidate) { return has(candidate); });
  if (lacking.empty()) return false;
  for (const Candidate& candidate : lacking) add(candidate);
  name = newer.name;
  params = newer.params;
  target = newer.target;
  return true;
}

}  // namespace gpukern
