#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manifest/variant_set.h"

namespace gpukern {

// The variants among which one is to be chosen: those of one kernel that differ only in the tuned parameters.
struct ProblemSpace {
  std::shared_ptr<const VariantSet> set;
  std::set<std::string> tuned;
  Params problem;

  std::vector<Params> variants;  // Those that `where` and the checks allow.
  bool has_default = false;      // It is the first, and need not be among the values to tune.
  std::uint64_t ruled_out = 0;
};

// One for each set of values of the other parameters. Throws an input error for a mistake in the manifest, or if
// `where` leaves nothing.
std::vector<ProblemSpace> problem_spaces(const Family& family, Target target);

// The family without the values that its command line gives to these parameters.
Family left_open(Family family, const std::set<std::string>& names);

// The problem's default, as it is where the command line narrows nothing. It need not be in the space.
std::optional<Params> manifests_default(const Family& family, Target target, const ProblemSpace& space);

}  // namespace gpukern
