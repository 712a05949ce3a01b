#include "ops/bench.h"

#include <algorithm>
#include <set>

#include "builtins/reduce/operation.h"
#include "cli/commands/commands.h"
#include "cli/commands/shared_options.h"
#include "cli/output/bench_report.h"
#include "cli/output/json.h"
#include "cli/output/report.h"
#include "gpu/bench/measurement.h"

namespace gpukern {
namespace {

struct BenchWords : ops::BenchOptions {
  bool csv = false;
};

// The compiler's errors come as soon as the kernels are built, since the measurements may take long.
class BuildReport : public Report {
 public:
  using Report::Report;

  void on_finish() override {
    Report::on_finish();
    show_problems();
  }
};

ops::BenchReport measure(Invocation& invocation, const ops::BenchOptions& options) {
  BuildReport builds(invocation.console);
  const StatusLine status(invocation.console);
  return ops::bench(options, invocation.settings(), builds,
                    [&](const Measurement& subject) { status.show("measuring " + subject.label()); });
}

int run_bench(Invocation& invocation, const BenchWords& options) {
  Console& console = invocation.console;
  if (console.json && options.csv)
    throw Error(ErrorKind::input, "--json and --csv both want standard output", "choose one");

  const ops::BenchReport report = measure(invocation, options);
  if (console.json) {
    print_json(console, bench_json(report));
  } else {
    console.print(options.csv ? bench_csv(report) : bench_text(report));
  }

  for (const std::string& doubt : report.doubts) console.warn(doubt);
  std::set<ErrorKind> faults;
  const auto show = [&](const std::string& subject, const std::optional<Failure>& failure) {
    if (!failure) return;
    console.error(subject + failure->cause, failure->fix);
    faults.insert(failure->kind);
  };
  for (const Measurement& one : report.measurements) show(one.label() + ": ", report.failure_of(one));
  show("", report.failure);
  return exit_code_for(faults);
}

std::string operation_names() { return join({kOperationNames.begin(), kOperationNames.end()}, ", "); }

std::vector<Operation> parse_operations(const std::string& word) {
  const std::string name = word == "variance" ? "var" : word == "stddev" ? "std" : word;
  std::vector<Operation> operations;
  for (const Operation operation : kOperations) {
    if (name == "all" || name == name_of(operation)) operations.push_back(operation);
  }
  if (operations.empty()) throw bad_value("--op", word, "choose from " + operation_names() + " and all");
  return operations;
}

std::vector<ScalarType> parse_types(const std::string& word) {
  if (word == "all") return {kReducibleTypes.begin(), kReducibleTypes.end()};
  const auto type = parse_scalar_type(word);
  if (type && std::ranges::count(kReducibleTypes, *type) > 0) return {*type};
  throw bad_value("--type", word, "choose from " + ops::reducible_type_names() + " and all");
}

Suggester list_of_any(const std::vector<std::string_view>& names) {
  std::vector<std::string> words(names.begin(), names.end());
  words.emplace_back("all");
  return list_of(std::move(words));
}

void add_reduction_options(Command& command, ops::BenchOptions& options) {
  const std::string group = "The built-in reductions";
  command.add_options({
      {"--op", "LIST", "Measure these operations: " + operation_names() + " or all. The default is sum,min,max.",
       store_each(options.operations, parse_operations), group, ops::Repeats::adding,
       list_of_any({kOperationNames.begin(), kOperationNames.end()})},
      {"--type", "LIST", "Measure these types: " + ops::reducible_type_names() + " or all. The default is f32.",
       store_each(options.types, parse_types), group, ops::Repeats::adding,
       list_of_any(split(ops::reducible_type_names(), ", "))},
      {"--input", "FILE", "Reduce this .npy file, or this raw file of the --type, in place of random values.",
       store_in(options.input), group},
      {"--ddof", "N", "Make var and std divide by the length minus N. The default is 0.",
       store_count(options.ddof, "--ddof"), group},
      {"--offset", "N", "Start the input N elements after an aligned address.", store_count(options.offset, "--offset"),
       group},
  });
}

}  // namespace

Command bench_command(Invocation& invocation) {
  const auto options = std::make_shared<BenchWords>();
  Command command{
      .name = "bench",
      .summary = "Run kernels on a GPU, check their answers, and time them.",
      .notes = {"With no input, it measures the built-in reductions."},
      .examples = {"gpukern bench --op sum,argmax --type f32,f16 --size 1024,256M",
                   "gpukern bench --input data.npy --op stats",
                   "gpukern bench gpukern.json --kernel saxpy --compare old.json"},
      .options = {{"--csv", "", "Print CSV in place of a table.", store_in(options->csv)},
                  {"--plot", "FILE.svg", "Draw each kernel's rate against its size, beside the device's peak.",
                   store_in(options->plot)},
                  {"--compare", "OLD.json",
                   "Compare with what an earlier --json printed. Exit 1 if a kernel is slower by more than the noise.",
                   store_in(options->compare)}},
      .run = [&invocation, options] { return run_bench(invocation, *options); }};
  add_gpu_options(command, options->gpu);
  add_reduction_options(command, *options);
  add_selection_options(command, options->selection, Purpose::running);
  return command;
}

}  // namespace gpukern
