#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "measure/measurement.h"
#include "measure/timer.h"
#include "model/artifact.h"
#include "spec/launch.h"

namespace gpukern {

// One compiled variant of a user's kernel, at one problem size.
struct KernelCase {
  Measurement subject;                       // With its name, parameters and size, and a failure if it cannot run.
  std::shared_ptr<const Artifact> artifact;  // Null if it was not built.
  LaunchCase launch;
};

struct KernelBenchSettings {
  CacheState cache = CacheState::cold;
  Seconds patience{10};  // For one run of a kernel.
  std::function<void(const Measurement&)> on_start = [](const Measurement&) {};
};

// find_device, for a process that must not start the driver because it will call measure_kernels.
Device find_device_isolated(int index);

// Checks each case and times it, in child processes (see measure/isolation.h). What goes wrong with one case is its
// measurement's failure.
std::vector<Measurement> measure_kernels(const Device& device, const std::vector<KernelCase>& cases,
                                         const KernelBenchSettings& settings);

}  // namespace gpukern
