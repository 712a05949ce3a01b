#include "ops/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/strings.h"
#include "builtins/reduce/reduction_bench.h"
#include "gpu/bench/array_file.h"
#include "gpu/bench/plot.h"
#include "tune/bench_plan.h"
#include "tune/launchable.h"

namespace gpukern::ops {
namespace {

constexpr std::array<std::uint64_t, 4> kDefaultSizes{1 << 10, 1 << 16, 1 << 22, 1 << 28};

ArrayFile open_input(const BenchOptions& options) {
  if (!options.gpu.sizes.empty() || options.types.size() > 1) {
    throw Error(ErrorKind::input, "a file has one size and one type",
                "leave out --size, and give --type one type at most");
  }
  ArrayFile file(options.input, options.types.empty() ? std::nullopt : std::optional(options.types.front()));
  if (std::ranges::count(kReducibleTypes, file.type()) == 0) {
    throw Error(ErrorKind::input,
                fmt::format("{}: its element type, {}, is not supported", options.input, name_of(file.type())),
                "convert it to one of " + reducible_type_names());
  }
  if (file.is_column_major() &&
      std::ranges::any_of(options.operations, [](Operation one) { return one >= Operation::argmin; })) {
    throw Error(ErrorKind::input, options.input + ": it is in Fortran's order, so an index would differ from NumPy's",
                "save numpy.ascontiguousarray of it");
  }
  return file;
}

// Returns whether plot_rates() will find a rate to draw for these cases.
bool has_rates(const std::vector<KernelCase>& cases) {
  return std::ranges::all_of(cases,
                             [](const KernelCase& one) { return one.subject.failure || one.launch.flops > 0; }) ||
         std::ranges::any_of(cases, [](const KernelCase& one) { return one.launch.bytes > 0; });
}

// Throws an input error if options for the reductions and for a manifest are mixed.
bool is_for_reductions(const BenchOptions& options) {
  const InputOptions& given = options.selection.inputs;
  if (!given.inputs.empty() && given.inputs != std::vector<std::string>{"builtin:reduce"}) {
    if (options.operations.empty() && options.types.empty() && options.input.empty() && options.offset == 0 &&
        options.ddof == 0)
      return false;
    throw Error(ErrorKind::input, "--op, --type, --input, --ddof and --offset are for the built-in reductions",
                "choose among a manifest's kernels with --kernel and --set");
  }
  if (options.gpu.kernel_timeout)
    throw Error(ErrorKind::input, "--kernel-timeout is for a manifest's kernels", "leave it out");
  if (!options.selection.has_options()) return true;
  throw Error(ErrorKind::input, "the options that say what to compile need a manifest",
              "name one, or choose among the reductions with --op and --type");
}

void bench_reductions(const BenchOptions& options, Backend& backend, const Announce& announce, BenchReport& report) {
  ReductionBench bench{options.operations, options.types, options.gpu.sizes, nullptr,
                       options.offset,     options.ddof,  options.gpu.cache, announce};
  std::optional<ArrayFile> file;
  if (!options.input.empty()) {
    bench.file = &file.emplace(open_input(options));
    bench.types = {file->type()};
    bench.sizes = {file->length()};
  }
  if (bench.operations.empty()) bench.operations = {Operation::sum, Operation::min, Operation::max};
  if (bench.types.empty()) bench.types = {ScalarType::f32};
  if (bench.sizes.empty()) bench.sizes.assign(kDefaultSizes.begin(), kDefaultSizes.end());
  if (!options.plot.empty() && !bench.has_rates()) {
    throw Error(ErrorKind::input, "there is no rate to plot, since these reductions read no elements",
                "leave out --plot");
  }

  report.device = find_device(options.gpu.device);
  if (options.gpu.sizes.empty() && !file) {
    std::erase_if(bench.sizes,
                  [&](std::uint64_t size) { return size * sizeof(double) >= report.device.memory_bytes / 2; });
  }
  report.measurements = measure_reductions(report.device, backend, bench);
}

// Compiles every variant. The cases of one that fails get a failure in place of an output.
std::vector<KernelCase> compiled_cases(BenchPlan plan, Backend& backend, Listener& listener) {
  const auto deliver = [&](std::size_t index, const Result& result) {
    const auto output = std::make_shared<const Output>(loadable_output(result));
    for (KernelCase& one : plan.cases[index]) one.output = output;
    return ResultExtras{};
  };
  const Tally tally = build(RequestList(std::move(plan.requests), backend), {}, deliver, listener);

  std::vector<KernelCase> cases;
  for (auto& some : plan.cases) std::ranges::move(some, std::back_inserter(cases));
  for (KernelCase& one : cases) {
    if (!one.output && !one.subject.failure) one.subject.failure = {*gravest(tally.faults), "it was not built"};
  }
  return cases;
}

void bench_kernels(const BenchOptions& options, Backend& backend, Listener& listener, const Announce& announce,
                   BenchReport& report) {
  const std::vector<Family> families = launchable_families(options.selection.families(), backend.warnings);
  const TargetOptions targets = options.selection.targets(OutputKind::cubin);
  KernelBench meter(options.gpu.bench_settings());
  report.device = meter.device();

  const std::vector<KernelCase> cases =
      compiled_cases(plan_bench(families, targets, options.gpu.sizes, report.device, backend), backend, listener);
  if (!options.plot.empty() && !has_rates(cases))
    throw Error(ErrorKind::input, "there is no rate to plot", R"(give each launch "bytes" or "flops")");
  report.measurements = measure_kernels(meter, cases, announce);
}

Baseline read_baseline(const BenchOptions& options) {
  Baseline baseline(options.compare);
  const std::string& old_cache = baseline.cache();
  if (old_cache.empty() || old_cache == options.gpu.cache_name()) return baseline;
  throw Error(ErrorKind::input, fmt::format("{} was timed with a {} L2 cache", options.compare, old_cache),
              "add --l2 " + old_cache);
}

std::vector<std::string> doubts_about(const BenchReport& report) {
  const std::vector<Measurement>& all = report.measurements;
  std::vector<std::string> doubts;
  if (std::ranges::any_of(all, &Measurement::launches_blocked))
    doubts.push_back(fmt::format("{}; the answers are still checked", kLaunchesBlock));
  if (std::ranges::any_of(all, [](const Measurement& one) { return one.timing && !one.timing->throttling; }))
    doubts.emplace_back("NVML does not answer, so it is not known whether the clocks were throttled");

  // With no pair at all, plot_and_compare() has an error instead.
  const std::size_t timed = std::ranges::count_if(all, [](const Measurement& one) { return one.timing.has_value(); });
  const std::size_t paired =
      std::ranges::count_if(all, [&](const Measurement& one) { return report.comparison_of(one).has_value(); });
  if (paired > 0 && (paired != timed || paired != report.baseline->count())) {
    doubts.push_back(fmt::format("{} of {} new times and {} of {} old ones have no pair, and are not compared",
                                 timed - paired, timed, report.baseline->count() - paired, report.baseline->count()));
  }
  return doubts;
}

void plot_and_compare(const BenchOptions& options, const BenchReport& report) {
  const std::vector<Measurement>& all = report.measurements;
  if ((report.baseline || !options.plot.empty()) && std::ranges::any_of(all, &Measurement::launches_blocked))
    throw Error(ErrorKind::machine, "--compare and --plot need times", kHowToUnblockLaunches);
  if (std::ranges::none_of(all, [](const Measurement& one) { return one.timing.has_value(); })) return;

  if (!options.plot.empty()) write_output(options.plot, plot_rates(report.device, all));
  if (!report.baseline) return;
  if (report.baseline->device() != report.device.name) {
    throw Error(ErrorKind::input,
                fmt::format("{} is from another kind of GPU, {}, so a slowdown could go unseen", options.compare,
                            report.baseline->device()),
                "time the old code on this kind");
  }
  if (std::ranges::none_of(all, [&](const Measurement& one) { return report.comparison_of(one).has_value(); })) {
    throw Error(ErrorKind::input, options.compare + " has no time for any of these kernels and sizes",
                "run bench with the same options as then");
  }
}

}  // namespace

KernelBenchSettings GpuOptions::bench_settings() const {
  KernelBenchSettings settings{.device = device, .cache = cache};
  settings.patience = kernel_timeout.value_or(settings.patience);
  return settings;
}

std::optional<Comparison> BenchReport::comparison_of(const Measurement& measurement) const {
  return baseline ? baseline->compare(measurement) : std::nullopt;
}

std::optional<Failure> BenchReport::failure_of(const Measurement& measurement) const {
  const std::optional<Comparison> old = comparison_of(measurement);
  if (!old || old->verdict != Comparison::Verdict::slower) return measurement.failure;
  return Failure{ErrorKind::kernel, fmt::format("it is {:.1f}% slower: {:.2f} µs was {:.2f} µs", 100 * old->change,
                                                measurement.timing->median_us, old->old_us)};
}

BenchReport bench(const BenchOptions& options, const Settings& settings, Listener& listener, const Announce& announce) {
  BenchReport report{.cache = options.gpu.cache_name()};
  if (!options.compare.empty()) report.baseline = read_baseline(options);
  Backend backend(settings, listener.warner());
  if (is_for_reductions(options)) {
    bench_reductions(options, backend, announce, report);
  } else {
    bench_kernels(options, backend, listener, announce, report);
  }

  report.doubts = doubts_about(report);
  try {
    plot_and_compare(options, report);
  } catch (const Error& error) {
    report.failure = Failure::of(error);
  }
  return report;
}

std::string reducible_type_names() {
  std::vector<std::string> names;
  std::ranges::transform(kReducibleTypes, std::back_inserter(names),
                         [](ScalarType type) { return std::string(name_of(type)); });
  return join(names, ", ");
}

}  // namespace gpukern::ops
