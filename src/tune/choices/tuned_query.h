// Adds the values of a tuned choice to an application's query. The choices come from a tuning file or from a bundle.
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
  std::string device;  // This is the GPU's name. It may be empty, as in a ChoiceContext.
  std::function<bool(const BundledImage&)> can_use;
};

struct TunedQuery {
  std::optional<Query> chosen;  // It has the values of the choice for the nearest size, if there is a choice.
  Query fallback;               // It has the defaults.
};

// Returns whether tuned() can make any difference to the query. It costs next to nothing.
bool has_choices(const Query& query, Tuning& tuning);

// Returns the query with and without its choice. `refused` holds the values of chosen queries that the caller could not
// use, and a tuning file's choices that give those values are passed over.
TunedQuery tuned(const Query& query, const Destination& destination, Tuning& tuning,
                 const std::vector<Params>& refused = {});

}  // namespace gpukern
