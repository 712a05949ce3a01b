#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "batch/launchable.h"
#include "cli/commands.h"
#include "cli/device_listing.h"
#include "cli/gpu_options.h"
#include "cli/option_values.h"
#include "cli/report.h"
#include "cli/request_options.h"
#include "cli/status_line.h"
#include "cli/tune_report.h"
#include "tune/tuner.h"

namespace gpukern {
namespace {

struct TuneOptions {
  RequestOptions request;
  GpuOptions gpu;
  TuneOrder order;
  std::size_t top = 5;
};

class TunePrinter : public TuneListener {
 public:
  TunePrinter(Console& console, std::size_t top) : console_(console), top_(top) {}

  void on_progress(const ContestResult& so_far) override {
    status_.show(fmt::format("tuning {}: {} of {} tried", so_far.label(), so_far.finished, so_far.trials.size()));
  }

  void on_result(const ContestResult& result, const std::string& file) override {
    status_.show("");
    if (console_.json) {
      results_.push_back(contest_json(result, file));
    } else {
      console_.print(contest_text(result, file, top_));
    }
    if (result.failure) {
      console_.error(result.label() + ": " + result.failure->cause, result.failure->fix);
      faults_.insert(result.failure->kind);
    } else {
      warn_of_doubts(result);
    }
  }

  const Json& results() const { return results_; }
  int exit_code() const { return gravest_exit_code(faults_); }

 private:
  // A variant that is too large is to be expected, but one that is wrong is a bug. The first of each kind is shown.
  void warn_of_doubts(const ContestResult& result) {
    std::set<TrialOutcome> shown{TrialOutcome::device_limit, TrialOutcome::over_budget};
    for (const Trial& trial : result.trials) {
      if (!trial.failure || (!shown.insert(trial.outcome).second && !console_.verbose)) continue;
      console_.warn(
          fmt::format("{} is rejected: {}", variant_label(result.kernel, trial.params), trial.failure->cause));
    }
    if (!result.is_checked) console_.warn(result.kernel + " has no argument with \"expect\", so no answer was checked");
    if (result.tuned.empty())
      console_.warn(result.kernel +
                    " has no parameter with \"tune\" or several values, so there is no choice to store");
  }

  Console& console_;
  std::size_t top_;
  StatusLine status_{console_};
  Json results_ = Json::array();
  std::set<ErrorKind> faults_;
};

int run_tune(Invocation& invocation, const TuneOptions& options) {
  Console& console = invocation.console;
  Backend backend = invocation.backend();
  if (options.request.inputs.inputs.empty())
    throw Error(ErrorKind::input, "no input was given", "name a manifest, or builtin:matmul");
  TuneOrder order = options.order;
  order.families = launchable_families(options.request.families(), backend.warnings);
  order.targets = options.request.target_choice(Output::cubin);
  order.sizes = options.gpu.sizes;
  order.cache = options.gpu.cache;
  order.patience = options.gpu.bench_settings().patience;

  check_tuning_files(order, backend.settings);
  KernelBench bench(options.gpu.bench_settings());
  if (!console.json)
    console.print(
        fmt::format("{}; median device times with a {} L2 cache\n", bench.device().name, options.gpu.cache_name()));
  TunePrinter printer(console, options.top);
  tune(order, backend, bench, printer);
  if (console.json) {
    print_json(console, {{"device", device_json(bench.device())},
                         {"cache", options.gpu.cache_name()},
                         {"seed", order.seed},
                         {"results", printer.results()}});
  }
  return printer.exit_code();
}

StrategyKind parse_strategy(const std::string& text) {
  const std::string word = lower_case(trim(text));
  if (word == "auto") return StrategyKind::automatic;
  if (word == "exhaustive") return StrategyKind::exhaustive;
  if (word == "search") return StrategyKind::search;
  throw bad_value("--strategy", text, "write auto, exhaustive or search");
}

Seconds parse_budget(const std::string& text) {
  auto time = parse_duration(text);
  if (!time) time = parse_duration(text + "s");
  if (!time || time->count() <= 0 || time->count() > 1e8)
    throw bad_value("--budget", text, "write a time above 0, such as 90s, 10m or 2h");
  return *time;
}

}  // namespace

Command tune_command(Invocation& invocation) {
  const auto options = std::make_shared<TuneOptions>();
  TuneOrder& order = options->order;
  Command command{
      .name = "tune",
      .summary = "Find the fastest correct variant on a GPU, and store the choice",
      .examples =
          "The library, bench and bundles then use the choice. An interrupted run goes on where it stopped.\n\n"
          "Examples:\n"
          "  gpukern tune gpukern.json --kernel saxpy\n"
          "  gpukern tune builtin:matmul --set T=f16 --size 4K --budget 2m",
      .options =
          {
              {"--budget", "TIME", "Stop searching in time for this, such as 90s or 10m; by default there is no limit",
               [&order](const std::string& text) { order.budget = parse_budget(text); }},
              {"--strategy", "auto|exhaustive|search",
               "Try all variants, or a quarter at most; auto tries all of 64 or fewer",
               [&order](const std::string& text) { order.strategy = parse_strategy(text); }},
              {"--exhaustive", "", "The same as --strategy exhaustive",
               [&order](const std::string& /*text*/) { order.strategy = StrategyKind::exhaustive; }},
              {"--seed", "N", "Decides where a search starts; by default 0", store_count(order.seed, "--seed")},
              {"--top", "N", "How many variants the table shows; by default 5", store_count(options->top, "--top")},
              {"--restart", "", "Measure again what an interrupted run has measured",
               [&order](const std::string& /*text*/) { order.resumes = false; }},
              {"--no-store", "", "Only report, and leave the tuning file as it is",
               [&order](const std::string& /*text*/) { order.stores = false; }},
          },
      .run = [&invocation, options] { return run_tune(invocation, *options); }};
  options->gpu.add_to(command);
  options->request.add_to(command, RequestOptions::Purpose::running);
  command.operands.help = "Manifests whose kernels have a \"launch\", or builtin:NAME";
  return command;
}

}  // namespace gpukern
