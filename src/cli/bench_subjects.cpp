#include "cli/bench_subjects.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/build.h"
#include "measure/kernel_bench.h"
#include "reduce/reduction_bench.h"

namespace gpukern {
namespace {

constexpr std::array<std::uint64_t, 4> kDefaultSizes{1 << 10, 1 << 16, 1 << 22, 1 << 28};

// Says on a terminal what is being measured.
class StatusLine {
 public:
  explicit StatusLine(Console& console) : console_(console) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  auto listener() const {
    return [this](const Measurement& subject) { show("measuring " + subject.label()); };
  }

 private:
  void show(const std::string& text) const {
    if (console_.has_status_line()) console_.set_status_line(text);
  }

  Console& console_;
};

ArrayFile open_input(const BenchOptions& options) {
  if (!options.sizes.empty() || options.types.size() > 1) {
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

bool has_launch(const Family& family) {
  return std::ranges::any_of(family.layers, [](const Family::Layer& layer) { return layer.recipe->launch != nullptr; });
}

std::vector<Family> launchable_families(Console& console, const RequestOptions& request) {
  std::vector<Family> families = request.families();
  if (std::ranges::none_of(families, has_launch)) {
    throw Error(ErrorKind::input, fmt::format("nothing says how to launch {}", families.front().name),
                "describe it in a manifest with a \"launch\" field: its arguments, grid and block");
  }
  for (const Family& family : families) {
    if (std::ranges::count(families, family.name, &Family::name) > 1) {
      throw Error(ErrorKind::input, "two inputs have a kernel called " + family.name, "bench them one at a time");
    }
    if (!has_launch(family)) console.warn(family.name + " has no \"launch\", so it is left out");
  }
  std::erase_if(families, std::not_fn(has_launch));
  return families;
}

bool runs_on(const Target& target, const Device& device) {
  const auto [number, suffix] = target.arch;
  if (suffix == 'a') return number == device.arch.number;
  const bool needs_same_major = target.output == Output::cubin || suffix == 'f';
  return number <= device.arch.number && (!needs_same_major || number / 10 == device.arch.number / 10);
}

// One for each size. A size that the launch cannot take gets that failure.
std::vector<KernelCase> cases_of(const Request& request, const Recipe& recipe, const BenchOptions& options,
                                 const Device& device) {
  if (!recipe.launch) return {};
  const std::vector<std::uint64_t>& given = options.sizes.empty() ? recipe.launch->sizes : options.sizes;
  std::vector<std::optional<std::uint64_t>> sizes(given.begin(), given.end());
  if (sizes.empty()) sizes.emplace_back();

  std::vector<KernelCase> cases;
  for (const auto& size : sizes) {
    const Params& params = request.origin.params;
    auto& [subject, artifact, launch] = cases.emplace_back();
    subject = {.op = request.origin.name, .params = params, .size = size.value_or(0)};
    try {
      launch =
          recipe.launch->resolve(launch_scope(recipe.params, params, device.arch.number, device.multiprocessors, size));
    } catch (const Error& error) {
      subject.failure = Failure::of(error);
      continue;
    }
    const auto buffer = std::ranges::find_if(launch.arguments, &Argument::is_buffer);
    if (buffer != launch.arguments.end()) subject.type = name_of(buffer->type);
    subject.bytes = launch.bytes;
    subject.flops = launch.flops;
  }
  return cases;
}

// Compiles every variant. The cases of one that fails get that failure in place of an artifact.
std::vector<KernelCase> compiled_cases(Invocation& invocation, const BenchOptions& options,
                                       const std::vector<Family>& families, const Device& device) {
  Backend backend = invocation.backend();
  TargetChoice choice = options.request.target_choice(Output::cubin);
  const auto is_native = [](const ArchItem& item) { return item.kind == ArchItem::Kind::native; };
  if (!choice.arch || std::ranges::all_of(*choice.arch, is_native))
    choice.arch = {{ArchItem::Kind::one, device.arch, device.arch}};
  const Plan plan(families, [&](const Family& family) {
    std::vector<Target> targets = resolve_targets(choice, family.arch, backend.compiler, backend.warnings);
    // The newest that the device runs; 90a comes after 90.
    std::erase_if(targets, [&](const Target& target) { return !runs_on(target, device); });
    return targets.empty() ? targets : std::vector{targets.back()};
  });

  std::vector<std::vector<KernelCase>> by_request(plan.size());
  for (std::size_t index = 0; index < plan.size(); ++index) {
    const Request request = plan.request(index);
    const Family& family = *std::ranges::find(families, request.origin.name, &Family::name);
    by_request[index] = cases_of(request, family.recipe_of(family.layers_for(request.target.arch)), options, device);
  }

  Report report(invocation.console, plan.size(), Report::Misses::are_errors);
  build(Workload(plan, backend.engine), invocation.console, report, [&](std::size_t index, const Result& result) {
    const auto artifact = std::make_shared<const Artifact>(result.artifact);
    for (KernelCase& one : by_request[index]) one.artifact = artifact;
    return ResultExtras{};
  });
  report.show_problems();

  std::vector<KernelCase> cases;
  for (auto& some : by_request) std::ranges::move(some, std::back_inserter(cases));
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
  ReductionBench bench{options.operations, options.types, options.sizes, nullptr,
                       options.offset,     options.ddof,  options.cache, status.listener()};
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
  report.device = find_device(options.device);
  if (options.sizes.empty() && !file) {
    std::erase_if(bench.sizes,
                  [&](std::uint64_t size) { return size * sizeof(double) >= report.device.memory_bytes / 2; });
  }
  report.measurements = measure_reductions(report.device, backend.engine, bench);
}

void bench_kernels(Invocation& invocation, const BenchOptions& options, BenchReport& report) {
  const std::vector<Family> families = launchable_families(invocation.console, options.request);
  report.device = find_device_isolated(options.device);
  const std::vector<KernelCase> cases = compiled_cases(invocation, options, families, report.device);
  if (cases.empty())
    throw Error(ErrorKind::input, "no kernel has a \"launch\" for " + report.device.name,
                "add one for its architecture");
  if (!options.plot.empty() && !has_rates(cases))
    throw Error(ErrorKind::input, "there is no rate to plot", R"(give each launch "bytes" or "flops")");

  const StatusLine status(invocation.console);
  KernelBenchSettings settings{.cache = options.cache, .on_start = status.listener()};
  settings.patience = options.kernel_timeout.value_or(settings.patience);
  report.measurements = measure_kernels(report.device, cases, settings);
}

}  // namespace gpukern
