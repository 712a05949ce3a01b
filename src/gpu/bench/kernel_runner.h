#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gpu/bench/argument_set.h"
#include "gpu/bench/kernel_bench.h"
#include "gpu/driver/context.h"

namespace gpukern {

// Checks and times cases in this process, and keeps their buffers from one to the next.
class KernelRunner {
 public:
  KernelRunner(Device device, const KernelBenchSettings& settings);

  // A wrong answer is the measurement's failure. After an exception the process is not fit for further use.
  Measurement measure(const KernelCase& job, const Effort& effort);

 private:
  void set_arguments(const LaunchCase& launch);
  Timer::Enqueue enqueuer_of(const KernelCall& call, const Module& module, const KernelCase& job);
  void run_once(const Timer::Enqueue& enqueue);
  bool run_reference(const Module& module, const KernelCase& job);  // Whether what is expected has changed.
  void expect_answer_of(const KernelCase& baseline);
  std::optional<Timing> time(const Timer::Enqueue& enqueue, const StoppingRule& stopping);
  void check_guards() const;
  std::optional<Failure> check_outputs(std::string_view when);

  Device device_;
  Seconds patience_;
  Context context_{device_};
  Stream stream_;
  Timer timer_;
  DeviceChecksum checksum_{stream_.handle()};
  std::optional<ArgumentSet> arguments_;
  std::optional<Digest> baseline_;  // The case whose reference `arguments_` is held to, if it has been a baseline.
  std::string buffers_;             // What `arguments_` was made for.
};

}  // namespace gpukern
