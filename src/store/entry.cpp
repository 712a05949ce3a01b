#include "store/entry.h"

namespace gpukern {

void Entry::add(const Candidate& candidate) {
  // Enough for a developer's branches and compilers, and few enough that a miss checks them all quickly.
  constexpr std::size_t most_candidates = 32;
  std::erase_if(candidates, [&](const Candidate& old) { return old.has_inputs_of(candidate); });
  candidates.insert(candidates.begin(), candidate);
  if (candidates.size() > most_candidates) candidates.resize(most_candidates);
}

}  // namespace gpukern
