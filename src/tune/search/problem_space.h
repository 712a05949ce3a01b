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
  // These are the names of the tuned parameters. `problem` has the values of the others.
  std::set<std::string> tuned;
  Params problem;

  std::vector<Params> variants;  // These are the variants that `where` and the checks allow.
  bool has_default = false;      // The default is the first variant, and need not be among the values to tune.
  // `where` and the checks refused this many combinations of the tuned values.
  std::uint64_t ruled_out = 0;
};

// Returns a space for each problem, which is a combination of the values of the parameters that are not tuned. Throws
// an input error for a mistake in the manifest, or if `where` leaves no variant.
std::vector<ProblemSpace> problem_spaces(const Family& family, Target target);

// Returns the family without the values that its command line gives to these parameters.
Family left_open(Family family, const std::set<std::string>& names);

// Returns the variant that is the problem's default if the command line sets no tuned parameter, or nothing if there is
// none. It need not be in the space.
std::optional<Params> manifests_default(const Family& family, Target target, const ProblemSpace& space);

}  // namespace gpukern
