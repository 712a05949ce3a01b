// The operation behind `gpukern tune`.
#pragma once

#include <string>

#include "backend/settings.h"
#include "gpu/driver/device.h"
#include "ops/bench.h"
#include "ops/selection.h"
#include "tune/search/tuner.h"

namespace gpukern::ops {

struct TuneOptions {
  Selection selection;
  GpuOptions gpu;
  TuneSettings search;  // The operation fills in its families, targets, sizes, cache and patience from the other two.
};

// Adds to the search's listener what the operation itself has to tell.
class TuneListener : public SearchListener {
 public:
  virtual void on_warning(const std::string& text) = 0;

  // The inputs are sound, and the runs begin on this device.
  virtual void on_start(const Device& device) = 0;
};

// Finds the fastest correct variant of each selected kernel, for each problem and size, and stores each choice at once.
// The process must be as bench() needs it.
void tune(const TuneOptions& options, const Settings& settings, TuneListener& listener);

}  // namespace gpukern::ops
