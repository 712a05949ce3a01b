#include "measure/kernel_bench.h"

#include <deque>

#include "driver/context.h"
#include "measure/host_array.h"
#include "measure/isolation.h"
#include "measure/kernel_choice.h"
#include "util/codec.h"

namespace gpukern {
namespace {

// A launch's arguments on the device.
class ArgumentSet {
 public:
  ArgumentSet(const std::vector<Argument>& arguments, StreamHandle stream) : stream_(stream) {
    for (const Argument& argument : arguments) {
      Item& item = items_.emplace_back();
      const std::uint64_t length = length_of(argument);
      if (argument.is_buffer) item.address = item.memory.emplace(length * size_of(argument.type)).address();
      item.initial = make_array(argument.initial, argument.type, length, items_.size());
      addresses_.push_back(argument.is_buffer ? static_cast<void*>(&item.address) : item.initial.data());
    }
  }

  void** addresses() { return addresses_.data(); }

  void upload() const {
    for (const Item& item : items_) {
      if (item.memory) item.memory->write(0, item.initial, stream_);
    }
  }

  Bytes download(std::size_t index) const {
    Bytes contents(items_[index].initial.size());
    items_[index].memory->read(0, contents, stream_);
    return contents;
  }

  // A kernel that works in place must find the same input at every run: a sort would otherwise be timed on sorted
  // data. So after a first run, this keeps a copy on the device of each buffer that the run changed.
  void keep_originals() {
    for (std::size_t index = 0; index < items_.size(); ++index) {
      Item& item = items_[index];
      if (!item.memory || download(index) == item.initial) continue;
      item.original.emplace(item.initial.size()).write(0, item.initial, stream_);
    }
  }

  void enqueue_restore() const {
    for (const Item& item : items_) {
      if (item.original) item.memory->enqueue_copy_of(*item.original, stream_);
    }
  }

 private:
  struct Item {
    Bytes initial;
    std::optional<DeviceMemory> memory;
    std::optional<DeviceMemory> original;
    DeviceAddress address = 0;
  };

  StreamHandle stream_;
  std::deque<Item> items_;
  std::vector<void*> addresses_;
};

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
    if (launch.reference) run_once(arguments, enqueuer_of(*launch.reference));
    const std::vector<Bytes> expected = expected_outputs(launch.arguments, arguments);
    run_once(arguments, enqueue);

    Measurement measurement = job.subject;
    for (std::size_t index = 0; index < expected.size(); ++index) {
      if (!launch.arguments[index].expected) continue;
      const auto mismatch = find_mismatch(launch.arguments[index], arguments.download(index), expected[index]);
      measurement.verified = !mismatch;
      if (!mismatch) continue;
      measurement.failure = {ErrorKind::kernel, "wrong answer: " + *mismatch,
                             "mend the kernel, or widen the tolerance"};
      return measurement;
    }

    arguments.keep_originals();
    const Watchdog watchdog(patience_);
    measurement.timing = timer_.measure(enqueue, [&] {
      watchdog.reset();
      arguments.enqueue_restore();
    });
    return measurement;
  }

 private:
  void run_once(const ArgumentSet& arguments, const Timer::Enqueue& enqueue) const {
    arguments.upload();
    const Watchdog watchdog(patience_);
    enqueue();
    synchronize(stream_.handle());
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
    if (!cases[index].artifact) return encode(cases[index].subject);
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
