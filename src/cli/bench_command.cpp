#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/bench_subjects.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "measure/plot.h"
#include "util/files.h"

namespace gpukern {
namespace {

// Tells of each failure and slowdown, and returns their kinds.
std::set<ErrorKind> show_failures(Console& console, const BenchReport& report) {
  std::set<ErrorKind> faults;
  for (const Measurement& measurement : report.measurements) {
    std::optional<Failure> failure = measurement.failure;
    if (const auto old = report.comparison_of(measurement); old && old->verdict == Comparison::Verdict::slower) {
      failure = {ErrorKind::kernel, fmt::format("it is {:.1f}% slower: {:.2f} µs was {:.2f} µs", 100 * old->change,
                                                measurement.timing->median_us, old->old_us)};
    }
    if (!failure) continue;
    console.error(fmt::format("{}: {}", measurement.label(), failure->cause), failure->fix);
    faults.insert(failure->kind);
  }
  return faults;
}

// With no pair at all, write_extras has an error instead.
void warn_of_unpaired(Console& console, const BenchReport& report) {
  std::size_t timed = 0;
  std::size_t paired = 0;
  for (const Measurement& measurement : report.measurements) {
    if (measurement.timing) ++timed;
    if (report.comparison_of(measurement)) ++paired;
  }
  if (paired == 0 || (paired == timed && paired == report.baseline->count())) return;
  console.warn(fmt::format("{} of {} new times and {} of {} old ones have no pair, and are not compared",
                           timed - paired, timed, report.baseline->count() - paired, report.baseline->count()));
}

void warn_of_doubts(Console& console, const BenchReport& report) {
  if (std::ranges::any_of(report.measurements, &Measurement::launches_blocked))
    console.warn(std::string(kLaunchesBlock) + "; the answers are still checked");
  if (std::ranges::any_of(report.measurements,
                          [](const Measurement& one) { return one.timing && !one.timing->throttling; })) {
    console.warn("NVML does not answer, so it is not known whether the clocks were throttled");
  }
  warn_of_unpaired(console, report);
}

// The results are out by now, so a mistake here adds no second JSON object.
std::optional<ErrorKind> write_extras(Console& console, const BenchOptions& options, const BenchReport& report) try {
  if ((report.baseline || !options.plot.empty()) &&
      std::ranges::any_of(report.measurements, &Measurement::launches_blocked))
    throw Error(ErrorKind::machine, "--compare and --plot need times", kHowToUnblockLaunches);
  if (std::ranges::none_of(report.measurements, [](const Measurement& one) { return one.timing.has_value(); }))
    return std::nullopt;
  if (!options.plot.empty()) write_output(options.plot, plot_rates(report.device, report.measurements));
  if (report.baseline && report.baseline->device() != report.device.name) {
    throw Error(ErrorKind::input,
                fmt::format("{} is from another kind of GPU, {}, so a slowdown could go unseen", options.compare,
                            report.baseline->device()),
                "time the old code on this kind");
  }
  const auto is_compared = [&](const Measurement& one) { return report.comparison_of(one).has_value(); };
  if (report.baseline && std::ranges::none_of(report.measurements, is_compared)) {
    throw Error(ErrorKind::input, options.compare + " has no time for any of these kernels and sizes",
                "run bench with the same options as then");
  }
  return std::nullopt;
} catch (const Error& error) {
  console.error(error.cause(), error.fix());
  return error.kind();
}

int run_bench(Invocation& invocation, const BenchOptions& options) {
  Console& console = invocation.console;
  if (console.json && options.csv)
    throw Error(ErrorKind::input, "--json and --csv both want standard output", "choose one");
  BenchReport report{.cache = options.gpu.cache_name()};
  if (!options.compare.empty()) {
    const std::string& old_cache = report.baseline.emplace(options.compare).cache();
    if (!old_cache.empty() && old_cache != report.cache) {
      throw Error(ErrorKind::input, fmt::format("{} was timed with a {} L2 cache", options.compare, old_cache),
                  "add --l2 " + old_cache);
    }
  }

  (options.is_for_reductions() ? bench_reductions : bench_kernels)(invocation, options, report);
  if (console.json) {
    print_json(console, report.json());
  } else {
    console.print(options.csv ? report.csv() : report.text());
  }
  warn_of_doubts(console, report);
  std::set<ErrorKind> faults = show_failures(console, report);
  if (const auto fault = write_extras(console, options, report)) faults.insert(*fault);
  return gravest_exit_code(faults);
}

}  // namespace

Command bench_command(Invocation& invocation) {
  const auto options = std::make_shared<BenchOptions>();
  Command command{.name = "bench",
                  .summary = "Run kernels on a GPU, check their answers, and time them",
                  .examples =
                      "Examples:\n"
                      "  gpukern bench --op sum,argmax --type f32,f16 --size 1024,256M\n"
                      "  gpukern bench --input data.npy --op stats\n"
                      "  gpukern bench gpukern.json --kernel saxpy --compare old.json",
                  .run = [&invocation, options] { return run_bench(invocation, *options); }};
  options->add_to(command);
  return command;
}

}  // namespace gpukern
