#include "cli/bench_subjects.h"

#include <fmt/core.h>

#include <algorithm>

#include "batch/launchable.h"
#include "cli/build.h"
#include "cli/status_line.h"
#include "engine/loadable.h"
#include "measure/kernel_bench.h"
#include "reduce/reduction_bench.h"
#include "tune/bench_plan.h"

namespace gpukern {
namespace {

constexpr std::array<std::uint64_t, 4> kDefaultSizes{1 << 10, 1 << 16, 1 << 22, 1 << 28};

auto announcer(const StatusLine& status) {
  return [&status](const Measurement& subject) { status.show("measuring " + subject.label()); };
}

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

// Compiles every variant. The cases of one that fails get that failure in place of an artifact.
std::vector<KernelCase> compiled_cases(Console& console, BenchPlan plan, Engine& engine) {
  Report report(console, plan.requests.size(), Report::Misses::are_errors);
  build(RequestList(std::move(plan.requests), engine), console, report, [&](std::size_t index, const Result& result) {
    const auto artifact = std::make_shared<const Artifact>(loadable_artifact(result));
    for (KernelCase& one : plan.cases[index]) one.artifact = artifact;
    return ResultExtras{};
  });
  report.show_problems();

  std::vector<KernelCase> cases;
  for (auto& some : plan.cases) std::ranges::move(some, std::back_inserter(cases));
  for (KernelCase& one : cases) {
    if (!one.artifact && !one.subject.failure)
      one.subject.failure = {static_cast<ErrorKind>(report.exit_code()), "it was not built"};
  }
  return cases;
}

// As plot_rates will judge them.
bool has_rates(const std::vector<KernelCase>& cases) {
  return std::ranges::all_of(cases,
                             [](const KernelCase& one) { return one.subject.failure || one.launch.flops > 0; }) ||
         std::ranges::any_of(cases, [](const KernelCase& one) { return one.launch.bytes > 0; });
}

}  // namespace

void bench_reductions(Invocation& invocation, const BenchOptions& options, BenchReport& report) {
  const StatusLine status(invocation.console);
  ReductionBench bench{options.operations, options.types, options.gpu.sizes, nullptr,
                       options.offset,     options.ddof,  options.gpu.cache, announcer(status)};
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

  Backend backend = invocation.backend();
  report.device = find_device(options.gpu.device);
  if (options.gpu.sizes.empty() && !file) {
    std::erase_if(bench.sizes,
                  [&](std::uint64_t size) { return size * sizeof(double) >= report.device.memory_bytes / 2; });
  }
  report.measurements = measure_reductions(report.device, backend.engine, bench);
}

void bench_kernels(Invocation& invocation, const BenchOptions& options, BenchReport& report) {
  Backend backend = invocation.backend();
  const std::vector<Family> families = launchable_families(options.request.families(), backend.warnings);
  const TargetChoice targets = options.request.target_choice(Output::cubin);
  KernelBench bench(options.gpu.bench_settings());
  report.device = bench.device();
  const std::vector<KernelCase> cases = compiled_cases(
      invocation.console, plan_bench(families, targets, options.gpu.sizes, report.device, backend), backend.engine);
  if (!options.plot.empty() && !has_rates(cases))
    throw Error(ErrorKind::input, "there is no rate to plot", R"(give each launch "bytes" or "flops")");

  const StatusLine status(invocation.console);
  report.measurements = measure_kernels(bench, cases, announcer(status));
}

}  // namespace gpukern
