#include "gpu/bench/kernel_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/bench/kernel_case.h"
#include "gpu/launch.h"

namespace gpukern {

KernelRunner::KernelRunner(Device device, const KernelBenchSettings& settings)
    : device_(std::move(device)), patience_(settings.patience), timer_(device_, stream_.handle(), settings.cache) {}

Measurement KernelRunner::measure(const KernelCase& job, const Effort& effort) {
  const LaunchCase& launch = job.launch;
  const Module module(job.output->image);
  const Timer::Enqueue enqueue = enqueuer_of(launch.call, module, job);
  if (job.baseline) expect_answer_of(*job.baseline);
  set_arguments(launch);

  const bool has_own_say = launch.reference && !job.baseline;
  const bool borrows_reference = has_own_say && effort.may_borrow_reference && arguments_->has_reference_outputs();
  if (has_own_say && !borrows_reference) run_reference(module, job);
  run_once(enqueue);
  Measurement measurement = job.subject;
  measurement.failure = check_outputs("");
  // An answer that a borrowed reference rejects gets a second check if the variant's own reference gives other outputs.
  if (measurement.failure && borrows_reference && run_reference(module, job)) {
    run_once(enqueue);
    measurement.failure = check_outputs("");
  }

  if (!measurement.failure) {
    const std::optional<Timing> timing = time(enqueue, effort.stopping);
    check_guards();
    measurement.failure = check_outputs(" in the last run, though not in the first");
    if (!measurement.failure) measurement.timing = timing;
  }
  if (std::ranges::any_of(launch.arguments, [](const Argument& argument) { return argument.expected.has_value(); }))
    measurement.verified = !measurement.failure;
  return measurement;
}

void KernelRunner::set_arguments(const LaunchCase& launch) {
  if (std::string buffers = encode_buffers(launch); buffers != buffers_) {
    arguments_.emplace(launch.arguments, stream_.handle(), checksum_);
    buffers_ = std::move(buffers);
    baseline_.reset();
  }
  arguments_->take_scalars(launch.arguments);
}

Timer::Enqueue KernelRunner::enqueuer_of(const KernelCall& call, const Module& module, const KernelCase& job) {
  const Function function = module.function(choose_kernel(*job.output, call, job.launch.arguments, device_).name);
  function.allow_shared_bytes(call.shared_bytes);
  return [this, function, shape = LaunchShape{call.grid, call.block, call.shared_bytes}] {
    function.launch_with_addresses(shape, stream_.handle(), arguments_->addresses());
  };
}

void KernelRunner::run_once(const Timer::Enqueue& enqueue) {
  arguments_->reset();
  const Watchdog watchdog(patience_);
  enqueue();
  synchronize(stream_.handle());
  check_guards();
}

bool KernelRunner::run_reference(const Module& module, const KernelCase& job) {
  const Timer::Enqueue enqueue = enqueuer_of(*job.launch.reference, module, job);
  baseline_.reset();
  try {
    run_once(enqueue);
  } catch (const Error& error) {
    throw Error(error.kind(), "in the reference: " + error.cause(), error.fix());
  }
  return arguments_->take_reference_outputs();
}

void KernelRunner::expect_answer_of(const KernelCase& baseline) {
  const Digest name = digest_of_case(baseline);
  if (baseline_ == name) return;
  set_arguments(baseline.launch);
  run_reference(Module(baseline.output->image), baseline);
  baseline_ = name;
}

std::optional<Timing> KernelRunner::time(const Timer::Enqueue& enqueue, const StoppingRule& stopping) {
  arguments_->note_changes();
  const Watchdog watchdog(patience_);
  const auto prepare = [&] {
    watchdog.reset();
    arguments_->enqueue_restore();
  };
  return timer_.measure(enqueue, prepare, stopping);
}

void KernelRunner::check_guards() const {
  if (const auto where = arguments_->find_stray_write())
    throw Error(ErrorKind::kernel, "the kernel wrote " + *where, "check its bounds, or the argument's length");
}

// `when` follows "wrong answer".
std::optional<Failure> KernelRunner::check_outputs(std::string_view when) {
  const auto mismatch = arguments_->find_wrong_output();
  if (!mismatch) return std::nullopt;
  const bool is_with_reference = mismatch->is_with_reference;
  if (is_with_reference && baseline_) {
    return Failure{ErrorKind::kernel,
                   fmt::format("wrong answer{}, going by the reference kernel that all variants are held to: {}", when,
                               mismatch->description),
                   "mend the kernel or its launch, or widen the tolerance; do not tune what changes the answer"};
  }
  return Failure{ErrorKind::kernel,
                 fmt::format("wrong answer{}{}: {}", when, is_with_reference ? ", going by the reference kernel" : "",
                             mismatch->description),
                 is_with_reference ? "mend the kernel or its reference, or widen the tolerance"
                                   : "mend the kernel, or widen the tolerance"};
}

}  // namespace gpukern
