#include "ops/tune.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <set>

#include "cli/command.h"
#include "cli/commands/commands.h"
#include "cli/commands/shared_options.h"
#include "cli/output/console.h"
#include "cli/output/listings.h"
#include "cli/output/report.h"
#include "cli/output/tune_report.h"
#include "tune/search/tuner.h"

namespace gpukern {
namespace {

struct TuneWords : ops::TuneOptions {
  std::size_t top = 5;
};

class TunePrinter : public ops::TuneListener {
 public:
  TunePrinter(Console& console, const TuneWords& options) : console_(console), options_(options) {}

  void on_warning(const std::string& text) override { console_.warn(text); }

  void on_start(const Device& device) override {
    device_ = device;
    if (console_.json) return;
    console_.print(fmt::format("{}; median device times with a {} L2 cache\n", device.name, options_.gpu.cache_name()));
  }

  void on_progress(const TuningResult& so_far) override {
    status_.show(fmt::format("tuning {}: {} of {} tried", so_far.label(), so_far.finished, so_far.trials.size()));
  }

  void on_result(const TuningResult& result, const std::string& file) override {
    status_.show("");
    if (console_.json) {
      results_.push_back(tuning_json(result, file));
    } else {
      console_.print(tuning_text(result, file, options_.top));
    }
    if (result.failure) {
      console_.error(result.label() + ": " + result.failure->cause, result.failure->fix);
      faults_.insert(result.failure->kind);
    } else {
      warn_of_doubts(result);
    }
  }

  Json json() const {
    return {{"device", device_json(device_)},
            {"cache", options_.gpu.cache_name()},
            {"seed", options_.search.seed},
            {"results", results_}};
  }

  int exit_code() const { return exit_code_for(faults_); }

 private:
  // A variant that is too large is to be expected, but one that is wrong is a bug. The first of each kind is shown.
  void warn_of_doubts(const TuningResult& result) {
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
  const TuneWords& options_;
  Device device_;
  StatusLine status_{console_};
  Json results_ = Json::array();
  std::set<ErrorKind> faults_;
};

int run_tune(Invocation& invocation, const TuneWords& options) {
  TunePrinter printer(invocation.console, options);
  ops::tune(options, invocation.settings(), printer);
  if (invocation.console.json) print_json(invocation.console, printer.json());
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
  const std::optional<Seconds> time = parse_duration(text);
  if (!time || time->count() <= 0 || time->count() > 1e8)
    throw bad_value("--budget", text, "write a time above 0, such as 90s, 10m or 2h");
  return *time;
}

}  // namespace

Command tune_command(Invocation& invocation) {
  const auto options = std::make_shared<TuneWords>();
  TuneSettings& search = options->search;
  Command command{
      .name = "tune",
      .summary = "Find the fastest correct variant on a GPU, and store that choice.",
      .notes =
          {"The library, `gpukern bench` and bundles then use the choice. If you interrupt a run, the same command "
           "goes on where it stopped."},
      .examples = {"gpukern tune gpukern.json --kernel saxpy",
                   "gpukern tune builtin:matmul --set T=f16 --size 4K --budget 2m"},
      .options =
          {
              {"--budget", "TIME", "Finish in about this time, such as 90s or 10m. By default there is no limit.",
               [&search](const std::string& text) { search.budget = parse_budget(text); }},
              {"--strategy", "auto|exhaustive|search",
               "With exhaustive, try every variant. With search, try at most a quarter. The default, auto, is "
               "exhaustive for up to 64 variants.",
               [&search](const std::string& text) { search.strategy = parse_strategy(text); }},
              {"--exhaustive", "", "This is short for --strategy exhaustive.",
               [&search](const std::string& /*text*/) { search.strategy = StrategyKind::exhaustive; }},
              {"--seed", "N", "Start the search from this seed. The default is 0.", store_count(search.seed, "--seed")},
              {"--top", "N", "Show this many of the fastest variants. The default is 5.",
               store_count(options->top, "--top")},
              {"--restart", "", "Measure again what an interrupted run has already measured.",
               [&search](const std::string& /*text*/) { search.resumes = false; }},
              {"--no-store", "", "Report the times, but leave the tuning file as it is.",
               [&search](const std::string& /*text*/) { search.stores = false; }},
          },
      .run = [&invocation, options] { return run_tune(invocation, *options); }};
  add_gpu_options(command, options->gpu);
  add_selection_options(command, options->selection, Purpose::running);
  return command;
}

}  // namespace gpukern
