// The operation behind `gpukern bench`.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backend/settings.h"
#include "base/error.h"
#include "base/units.h"
#include "builtins/reduce/operation.h"
#include "expr/scalar.h"
#include "gpu/bench/baseline.h"
#include "gpu/bench/kernel_bench.h"
#include "gpu/bench/measurement.h"
#include "gpu/driver/device.h"
#include "gpu/timing/timer.h"
#include "ops/build.h"
#include "ops/selection.h"

namespace gpukern::ops {

// What `bench` and `tune` are told about measuring.
struct GpuOptions {
  std::vector<std::uint64_t> sizes;  // If there are none, each launch has its own.
  int device = 0;
  CacheState cache = CacheState::cold;
  std::optional<Seconds> kernel_timeout;

  KernelBenchSettings bench_settings() const;
  const char* cache_name() const { return cache == CacheState::cold ? "cold" : "warm"; }
};

struct BenchOptions {
  Selection selection;  // With no inputs, the built-in reductions are measured.
  GpuOptions gpu;

  // These are only for the reductions.
  std::vector<Operation> operations;
  std::vector<ScalarType> types;
  std::string input;
  std::uint64_t offset = 0;
  std::uint64_t ddof = 0;

  std::string plot;     // An SVG is written here.
  std::string compare;  // This is the JSON of an earlier run.
};

struct BenchReport {
  Device device;
  std::string cache;  // This is "cold" or "warm".
  std::vector<Measurement> measurements;
  std::optional<Baseline> baseline;
  std::vector<std::string> doubts;  // These are warnings about the measurements as a whole.
  std::optional<Failure> failure;   // The plot or the comparison could not be made. The measurements still stand.

  std::optional<Comparison> comparison_of(const Measurement& measurement) const;

  // Returns the measurement's own failure, or else one that says that it is slower than the baseline.
  std::optional<Failure> failure_of(const Measurement& measurement) const;
};

// This is called as each measurement begins.
using Announce = std::function<void(const Measurement& subject)>;

// Builds kernels, runs them on a GPU, checks their answers and times them. It finds mistakes in the inputs before it
// looks for a GPU. The process must have one thread and must not have started the driver; see Isolation.
BenchReport bench(const BenchOptions& options, const Settings& settings, Listener& listener, const Announce& announce);

// Returns "f16, bf16, f32, f64, i32, i64".
std::string reducible_type_names();

}  // namespace gpukern::ops
