#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "loader/query.h"
#include "tune/choices/tuning.h"

namespace gpukern {

// Where the code is to run.
struct Destination {
  Arch arch;
  std::string device;  // As in an ChoiceContext.
  std::function<bool(const BundledImage&)> can_use;
};

struct TunedQuery {
  std::optional<Query> chosen;  // With the values of the choice for the nearest size, if there is one.
  Query fallback;               // With the defaults.
};

// Whether `tuned` can make any difference. It costs next to nothing.
bool has_choices(const Query& query, Tuning& tuning);

// `refused` has the values of queries that were chosen before, and are now passed over.
TunedQuery tuned(const Query& query, const Destination& destination, Tuning& tuning,
                 const std::vector<Params>& refused = {});

}  // namespace gpukern
