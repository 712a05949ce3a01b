#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "backend/backend.h"
#include "backend/request.h"
#include "backend/targets.h"
#include "bundle/format.h"
#include "manifest/family.h"

namespace gpukern {

// What stored choices add to a plan: the variants that only they call for, and what a bundle must know to choose.
struct TunedVariants {
  // A chosen variant that the plan would not otherwise build.
  struct Extra {
    Request request;
    std::vector<DeclaredType> types;
  };

  std::vector<Extra> extras;
  std::map<std::tuple<std::string, Params, int>, TuningInfo> tuning_infos;  // The key is name, variant, architecture.
  std::vector<std::string> files;                                           // These tuning files gave the choices.
};

// Returns what the families' choices add, which is nothing if tuning is off. A choice counts if its architecture is
// among the targets, or if no architecture was named.
TunedVariants tuned_variants(const std::vector<Family>& families, const TargetOptions& targets, Backend& backend);

}  // namespace gpukern
