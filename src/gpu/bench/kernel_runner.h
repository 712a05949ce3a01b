#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gpu/bench/argument_set.h"
#include "gpu/bench/kernel_bench.h"
#include "gpu/driver/context.h"

namespace gpukern {

// Checks and times cases in this process, and keeps their buffers from one case to the next. It is the part of
// KernelBench that runs in the child process.
class KernelRunner {
 public:
  KernelRunner(Device device, const KernelBenchSettings& settings);

  // A wrong answer becomes the measurement's failure. If this throws, the process is not fit for further use.
  Measurement measure(const KernelCase& job, const Effort& effort);

 private:
  void set_arguments(const LaunchCase& launch);
  Timer::Enqueue enqueuer_of(const KernelCall& call, const Module& module, const KernelCase& job);
  void run_once(const Timer::Enqueue& enqueue);
  bool run_reference(const Module& module, const KernelCase& job);  // Returns whether the expected outputs changed.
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
  std::optional<Digest> baseline_;  // If a baseline's reference gave the expected outputs, this is its digest.
  std::string buffers_;             // This is the encode_buffers() of the launch for which `arguments_` was made.
};

}  // namespace gpukern
