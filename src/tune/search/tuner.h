// All that `gpukern tune` does, but for parsing and printing.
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
  std::vector<Family> families;  // As launchable_families gives them.
  TargetOptions targets{.unprefixed = OutputKind::cubin};
  std::vector<std::uint64_t> sizes;     // If none, each launch's own.
  CacheState cache = CacheState::cold;  // These two are as the meter has them.
  Seconds patience{};

  StrategyKind strategy = StrategyKind::automatic;
  std::uint64_t seed = 0;
  std::optional<Seconds> budget;  // For all of it. Each contest gets an equal share of what is left.
  bool resumes = true;
  bool stores = true;
};

class TuneListener {
 public:
  virtual ~TuneListener() = default;

  virtual void on_progress(const TuningResult& so_far) = 0;

  // `file` has the winner by now. It is empty if there is none, or if it is not stored.
  virtual void on_result(const TuningResult& result, const std::string& file) = 0;
};

// Throws an input error unless the stored choices can be read, and new ones stored if that is the order.
void check_tuning_files(const TuneSettings& order, const Settings& settings);

// Holds a contest for each kernel, problem and size, and stores each winner at once.
void tune(const TuneSettings& order, Backend& backend, KernelMeter& meter, TuneListener& listener);

}  // namespace gpukern
