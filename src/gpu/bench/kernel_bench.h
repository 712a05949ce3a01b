// Checks and times users' kernels on a GPU, for `bench` and `tune`.
#pragma once

#include <functional>
#include <tuple>
#include <vector>

#include "gpu/bench/isolation.h"
#include "gpu/bench/kernel_case.h"
#include "gpu/timing/timer.h"

namespace gpukern {

struct KernelBenchSettings {
  int device = 0;
  CacheState cache = CacheState::cold;
  Seconds patience{10};  // One run of a kernel may take this long.
};

// How much a measurement may cost.
struct Effort {
  StoppingRule stopping;
  // If this is set and the buffers are the same as the last variant's, a variant is right if it agrees with the
  // reference outputs that are already there. Its own reference then need not run.
  bool may_borrow_reference = false;

  static auto fields(auto& self) { return std::tie(self.stopping, self.may_borrow_reference); }
};

// A GPU that checks and times kernels.
class KernelMeter {
 public:
  virtual ~KernelMeter() = default;

  virtual const Device& device() const = 0;

  // Checks and times `job`, which must be built. Whatever goes wrong with it becomes the measurement's failure.
  virtual Measurement measure(const KernelCase& job, const Effort& effort) = 0;
};

// The meter for a real GPU. It runs kernels in an Isolation, so it must be made while the process has one thread and
// has not started the driver.
class KernelBench : public KernelMeter {
 public:
  // Throws as find_device() does.
  explicit KernelBench(const KernelBenchSettings& settings);

  const Device& device() const override { return device_; }
  Measurement measure(const KernelCase& job, const Effort& effort) override;

 private:
  Isolation isolation_;
  Device device_;
};

// Returns a measurement for each case, in the order of `cases`, though cases that share buffers are measured together.
// A case that has already failed is not run, and keeps its failure.
std::vector<Measurement> measure_kernels(KernelMeter& meter, const std::vector<KernelCase>& cases,
                                         const std::function<void(const Measurement&)>& on_start);

}  // namespace gpukern
