#include "measure/kernel_bench.h"

#include <fmt/core.h>

#include "driver/context.h"
#include "measure/argument_set.h"
#include "measure/isolation.h"
#include "measure/kernel_choice.h"
#include "util/codec.h"

namespace gpukern {
namespace {

void check_guards(const ArgumentSet& arguments) {
  if (const auto where = arguments.find_stray_write())
    throw Error(ErrorKind::kernel, "the kernel wrote " + *where, "check its bounds, or the argument's length");
}

// Sets `verified`, and the failure if an output is wrong. `when` follows "wrong answer".
void check_outputs(Measurement& measurement, const std::vector<Argument>& list, const ArgumentSet& arguments,
                   const std::vector<Bytes>& expected, std::string_view when) {
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (!list[index].expected) continue;
    const auto mismatch = find_mismatch(list[index], arguments.download(index), expected[index]);
    measurement.verified = !mismatch;
    if (!mismatch) continue;
    const bool is_from_reference = list[index].expected->kind == Contents::Kind::reference;
    measurement.failure = {ErrorKind::kernel,
                           fmt::format("wrong answer{}{}: {}", when,
                                       is_from_reference ? ", going by the reference kernel" : "", *mismatch),
                           is_from_reference ? "mend the kernel or its reference, or widen the tolerance"
                                             : "mend the kernel, or widen the tolerance"};
    return;
  }
}

// What one child process keeps from case to case.
class Runner {
 public:
  Runner(const Device& device, const KernelBenchSettings& settings)
      : device_(device),
        patience_(settings.patience),
        context_(device),
        timer_(device, stream_.handle(), settings.cache) {}

  Measurement measure(const KernelCase& job) const {
    const LaunchCase& launch = job.launch;
    const Module module(job.artifact->cubin.empty() ? job.artifact->ptx : job.artifact->cubin);
    ArgumentSet arguments(launch.arguments, stream_.handle());
    const auto enqueuer_of = [&](const KernelCall& call) -> Timer::Enqueue {
      const Function function = module.function(choose_kernel(*job.artifact, call, launch.arguments, device_).name);
      function.allow_shared_bytes(call.shared_bytes);
      return [&, function] {
        function.launch_with_addresses({call.grid, call.block, call.shared_bytes}, stream_.handle(),
                                       arguments.addresses());
      };
    };

    const Timer::Enqueue enqueue = enqueuer_of(launch.call);
    if (launch.reference) run_reference(arguments, enqueuer_of(*launch.reference));
    const std::vector<Bytes> expected = expected_outputs(launch.arguments, arguments);
    run_once(arguments, enqueue);

    Measurement measurement = job.subject;
    check_outputs(measurement, launch.arguments, arguments, expected, "");
    if (measurement.failure) return measurement;

    arguments.keep_originals();
    const Timing timing = time(arguments, enqueue);
    check_guards(arguments);
    check_outputs(measurement, launch.arguments, arguments, expected, " in the last run, though not in the first");
    if (!measurement.failure) measurement.timing = timing;
    return measurement;
  }

 private:
  void run_once(const ArgumentSet& arguments, const Timer::Enqueue& enqueue) const {
    arguments.upload();
    const Watchdog watchdog(patience_);
    enqueue();
    synchronize(stream_.handle());
    check_guards(arguments);
  }

  void run_reference(const ArgumentSet& arguments, const Timer::Enqueue& enqueue) const try {
    run_once(arguments, enqueue);
  } catch (const Error& error) {
    throw Error(error.kind(), "in the reference: " + error.cause(), error.fix());
  }

  Timing time(const ArgumentSet& arguments, const Timer::Enqueue& enqueue) const {
    const Watchdog watchdog(patience_);
    return timer_.measure(enqueue, [&] {
      watchdog.reset();
      arguments.enqueue_restore();
    });
  }

  // After the reference kernel has run, if there is one.
  static std::vector<Bytes> expected_outputs(const std::vector<Argument>& list, const ArgumentSet& arguments) {
    std::vector<Bytes> outputs(list.size());
    for (std::size_t index = 0; index < list.size(); ++index) {
      const Argument& argument = list[index];
      if (!argument.expected) continue;
      outputs[index] = argument.expected->kind == Contents::Kind::reference
                           ? arguments.download(index)
                           : make_array(*argument.expected, argument.type, length_of(argument), 0);
    }
    return outputs;
  }

  const Device& device_;
  Seconds patience_;
  Context context_;
  Stream stream_;
  Timer timer_;
};

}  // namespace

Device find_device_isolated(int index) {
  const JobOutcome outcome = run_isolated(1, [&](std::size_t) { return encode(find_device(index)); }).front();
  if (outcome.failure) throw outcome.failure->error();
  return decode<Device>(outcome.output).value();
}

std::vector<Measurement> measure_kernels(const Device& device, const std::vector<KernelCase>& cases,
                                         const KernelBenchSettings& settings) {
  std::optional<Runner> runner;  // Only ever made in a child.
  const std::vector<JobOutcome> outcomes = run_isolated(cases.size(), [&](std::size_t index) {
    if (cases[index].subject.failure) return encode(cases[index].subject);
    settings.on_start(cases[index].subject);
    if (!runner) runner.emplace(device, settings);
    return encode(runner->measure(cases[index]));
  });

  std::vector<Measurement> measurements;
  for (const JobOutcome& outcome : outcomes) {
    const Measurement& subject = cases[measurements.size()].subject;
    measurements.push_back(outcome.failure ? subject : decode<Measurement>(outcome.output).value());
    if (outcome.failure) measurements.back().failure = outcome.failure;
  }
  return measurements;
}

}  // namespace gpukern
