// Does all the work of `gpukern tune`, except for parsing and printing.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "backend/targets.h"
#include "tune/search/tuning_run.h"

namespace gpukern {

struct TuneSettings {
  std::vector<Family> families;  // They must come from launchable_families().
  TargetOptions targets{.unprefixed = OutputKind::cubin};
  std::vector<std::uint64_t> sizes;     // If this is empty, each launch's own sizes are used.
  CacheState cache = CacheState::cold;  // This and `patience` must be those of the meter.
  Seconds patience{};

  StrategyKind strategy = StrategyKind::automatic;
  std::uint64_t seed = 0;
  std::optional<Seconds> budget;  // It covers the whole command. Each tuning run gets an equal share of what is left.
  bool resumes = true;
  bool stores = true;
};

class SearchListener {
 public:
  virtual ~SearchListener() = default;

  virtual void on_progress(const TuningResult& so_far) = 0;

  // Is called after each tuning run. `file` is the tuning file that holds the winner. It is empty if there is no
  // winner, or if the winner was not stored.
  virtual void on_result(const TuningResult& result, const std::string& file) = 0;
};

// Throws an input error unless the stored choices can be read, and new ones can be stored if `search` asks for that.
void check_tuning_files(const TuneSettings& search, const Settings& settings);

// Does a tuning run for each kernel, problem and size, and stores each winner at once if `search` asks for that.
void tune(const TuneSettings& search, Backend& backend, KernelMeter& meter, SearchListener& listener);

}  // namespace gpukern
