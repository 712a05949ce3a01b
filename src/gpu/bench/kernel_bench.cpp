#include "gpu/bench/kernel_bench.h"

#include <map>

#include "base/codec.h"
#include "gpu/bench/kernel_runner.h"
#include "gpu/launch.h"

namespace gpukern {
namespace {

// This is what the child is sent. An empty message asks it for the device instead.
using KernelOrder = std::pair<KernelCase, Effort>;

Isolation::Work child_of(const KernelBenchSettings& settings) {
  return [settings, runner = std::shared_ptr<KernelRunner>()](const std::string& message) mutable {
    if (message.empty()) return encode(find_device(settings.device));
    if (!runner) runner = std::make_shared<KernelRunner>(find_device(settings.device), settings);
    const auto [job, effort] = decode<KernelOrder>(message).value();
    return encode(runner->measure(job, effort));
  };
}

}  // namespace

KernelBench::KernelBench(const KernelBenchSettings& settings) : isolation_(child_of(settings)) {
  const JobOutcome outcome = isolation_.run("");
  if (outcome.failure) throw outcome.failure->error();
  device_ = decode<Device>(outcome.output).value();
}

Measurement KernelBench::measure(const KernelCase& job, const Effort& effort) {
  const JobOutcome outcome = isolation_.run(encode(job, effort));
  if (!outcome.failure) return decode<Measurement>(outcome.output).value();
  Measurement failed = job.subject;
  failed.failure = outcome.failure;
  return failed;
}

std::vector<Measurement> measure_kernels(KernelMeter& meter, const std::vector<KernelCase>& cases,
                                         const std::function<void(const Measurement&)>& on_start) {
  std::vector<Measurement> measurements;
  std::map<Digest, std::size_t> first_with_buffers;
  std::multimap<std::size_t, std::size_t> order;
  for (const KernelCase& job : cases) {
    const std::size_t index = measurements.size();
    measurements.push_back(job.subject);
    if (job.subject.failure) continue;
    order.emplace(first_with_buffers.emplace(Digest::of(encode_buffers(job.launch)), index).first->second, index);
  }
  for (const auto& [first, index] : order) {
    on_start(cases[index].subject);
    measurements[index] = meter.measure(cases[index], {});
  }
  return measurements;
}

}  // namespace gpukern
