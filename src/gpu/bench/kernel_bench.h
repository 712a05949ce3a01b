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
  Seconds patience{10};  // For one run of a kernel.
};

// How much a measurement may cost.
struct Effort {
  StoppingRule stopping;
  bool may_borrow_reference = false;  // Agreeing with the last variant's reference is enough, if the buffers are equal.

  static auto fields(auto& self) { return std::tie(self.stopping, self.may_borrow_reference); }
};

// A GPU that checks and times kernels.
class KernelMeter {
 public:
  virtual ~KernelMeter() = default;

  virtual const Device& device() const = 0;

  // `job` must be built. What goes wrong with it is its measurement's failure.
  virtual Measurement measure(const KernelCase& job, const Effort& effort) = 0;
};

// The real one. Kernels run in a child process, so it must be made as an Isolation must.
class KernelBench : public KernelMeter {
 public:
  // Throws as find_device does.
  explicit KernelBench(const KernelBenchSettings& settings);

  const Device& device() const override { return device_; }
  Measurement measure(const KernelCase& job, const Effort& effort) override;

 private:
  Isolation isolation_;
  Device device_;
};

// In the order of `cases`, though those that share buffers are measured together. One that has failed is passed on.
std::vector<Measurement> measure_kernels(KernelMeter& meter, const std::vector<KernelCase>& cases,
                                         const std::function<void(const Measurement&)>& on_start);

}  // namespace gpukern
