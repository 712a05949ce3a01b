#include "tune/search/tuning_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "backend/result.h"
#include "base/codec.h"
#include "base/strings.h"
#include "gpu/bench/kernel_case.h"
#include "gpu/launch.h"
#include "tune/launchable.h"
#include "tune/search/strategy.h"

namespace gpukern {
namespace {

using Clock = TuningRules::Clock;

constexpr std::size_t kLargestSmallSpace = 64;

constexpr StoppingRule kScreening{.most_runs = 16, .fewest_of_slow_work = 3, .seconds_allowed = 0.015};
constexpr double kHopeless = 1.3;  // A screening is cut short if its times are this many times the best so far.

constexpr std::size_t kFinalists = 5;
constexpr double kWithinReach = 1.1;  // A finalist takes at most this many times the best screening time.
constexpr std::size_t kFinalRounds = 4;
constexpr StoppingRule kFinalRound{.most_runs = 48, .fewest_of_slow_work = 3, .seconds_allowed = 0.03};

// If so many fail at the start, and none through a fault of its own, the rest would too.
constexpr std::size_t kFailuresInVain = 3;

Screening screening_of(const Measurement& measurement) {
  if (measurement.launches_blocked())
    return {std::nullopt, Failure{ErrorKind::machine, kLaunchesBlock, kHowToUnblockLaunches}, false};
  return {measurement.timing ? std::optional(measurement.timing->median_us) : std::nullopt, measurement.failure,
          measurement.verified == false};
}

void reject(Trial& trial, TrialOutcome outcome, Failure failure) {
  trial = {.params = std::move(trial.params),
           .outcome = outcome,
           .failure = std::move(failure),
           .is_resumed = trial.is_resumed};
}

// The failure holds all that the compiler said. It leaves out the variant's name, which whoever shows it adds.
Failure failure_of(const Result& result) try {
  result.require_image();
  return {};
} catch (const Error& error) {
  return {error.kind(), replace_all(error.cause(), result.label(), "it"), error.fix()};
}

// Makes the kernel its own reference, for every buffer. The baseline's run then gives what all variants must leave.
void expect_equal_buffers(LaunchCase& launch) {
  launch.reference = launch.call;
  for (Argument& argument : launch.arguments) {
    if (argument.is_buffer) argument.expected = Contents{Contents::Kind::reference, {}};
  }
}

// Returns a digest that changes when a file that the launch reads does.
Digest stamp_of_files(const LaunchCase& launch) {
  Digest stamp;
  const auto add = [&](const Contents& contents) {
    if (contents.kind != Contents::Kind::file) return;
    std::error_code ignored;
    stamp = digest_of_fields(stamp, std::filesystem::file_size(contents.path, ignored),
                             std::filesystem::last_write_time(contents.path, ignored).time_since_epoch().count());
  };
  for (const Argument& argument : launch.arguments) {
    add(argument.initial);
    if (argument.expected) add(*argument.expected);
  }
  return stamp;
}

class TuningRun {
 public:
  TuningRun(const std::string& kernel, const ProblemSpace& space, std::optional<std::uint64_t> size,
            const ExtraVariants& extras, const TuningRules& rules, BuildQueue& builds, KernelMeter& meter,
            TrialLog& log)
      : space_(space),
        size_(size),
        extras_(extras),
        rules_(rules),
        builds_(builds),
        meter_(meter),
        log_(log),
        result_{.kernel = kernel,
                .problem = space.problem,
                .tuned = space.tuned,
                .size = size.value_or(0),
                .ruled_out = space.ruled_out,
                .has_default = space.has_default} {}

  TuningResult run() {
    const std::vector<std::size_t> admitted = admit();
    if (rules_.must_be_checked && !result_.is_checked && !admitted.empty()) {
      result_.failure = {
          ErrorKind::input,
          "no answer can be checked: the launch has no \"expect\", and its variants do not have the same buffers",
          "give an output an \"expect\", or add --no-store to only time them"};
      return std::move(result_);
    }
    admit_stored();
    for (const std::optional<ExtraVariant>& extra : {extras_.baseline, extras_.stored}) {
      if (extra) builds_.start(extra->build);
    }
    if (!admitted.empty()) screen_as_proposed(admitted);
    screen_stored();
    builds_.clear();
    // Should every finalist fail now, the next best get their turn.
    while (rank() && !result_.trials[result_.ranking.front()].final_us) hold_final();
    if (result_.ranking.empty()) result_.failure = why_none_wins();
    return std::move(result_);
  }

 private:
  KernelCase case_of(const Params& variant) const {
    KernelCase job = kernel_case(result_.kernel, variant, space_.set->recipe(), meter_.device(), size_);
    if (compares_variants_) expect_equal_buffers(job.launch);
    return job;
  }

  std::size_t build_of(std::size_t index) const { return index == result_.stored ? extras_.stored->build : index; }

  KernelCase built_case_of(std::size_t index) {
    KernelCase job = case_of(result_.trials[index].params);
    job.output = std::make_shared<const Output>(loadable_output(builds_.wait_for(build_of(index))));
    if (!std::exchange(has_sought_baseline_, true)) baseline_ = baseline_case();
    if (baseline_ && encode_buffers(baseline_->launch) == encode_buffers(job.launch)) job.baseline = baseline_;
    return job;
  }

  // Returns null unless the baseline's reference can be run. Being over the budget does not prevent that.
  std::shared_ptr<const KernelCase> baseline_case() try {
    if (!extras_.baseline) return nullptr;
    KernelCase job = case_of(extras_.baseline->variant);
    if (job.subject.failure || !job.launch.reference) return nullptr;
    const Result& built = builds_.wait_for(extras_.baseline->build);
    if (built.image().empty()) return nullptr;
    check_shape(built.kernel_called(job.launch.reference->kernel), *job.launch.reference, meter_.device());
    job.output = std::make_shared<const Output>(loadable_output(built));
    return std::make_shared<const KernelCase>(std::move(job));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::machine) throw;
    return nullptr;
  }

  void reject_for(Trial& trial, const Screening& screening) const {
    Failure failure = *screening.failure;
    if (screening.is_wrong && compares_variants_) {
      failure.cause += " (the launch has no \"expect\", so the default variant is the reference for every buffer)";
      failure.fix = "mend the kernel, or give \"expect\" and a tolerance to just the buffers that hold the answer";
    }
    reject(trial, screening.is_wrong ? TrialOutcome::wrong_answer : TrialOutcome::failed, std::move(failure));
  }

  // Rejects the trial if the device cannot launch it.
  bool fits_device(std::size_t index, const Kernel& kernel, const KernelCase& job) try {
    if (job.subject.failure) throw job.subject.failure->error();
    check_shape(kernel, job.launch.call, meter_.device());
    return true;
  } catch (const Error& error) {
    reject(result_.trials[index], TrialOutcome::device_limit, Failure::of(error));
    return false;
  }

  // Returns the trials that are worth compiling. Their launches also decide how answers are checked.
  std::vector<std::size_t> admit() {
    std::vector<std::size_t> admitted;
    std::set<std::string> kinds_of_buffers;
    bool has_buffers = false;
    for (std::size_t index = 0; index < space_.variants.size(); ++index) {
      result_.trials.push_back({space_.variants[index]});
      const KernelCase job = case_of(space_.variants[index]);
      for (const Argument& argument : job.launch.arguments) {
        result_.is_checked |= argument.expected.has_value();
        has_buffers |= argument.is_buffer;
      }
      if (!fits_device(index, {}, job)) continue;
      admitted.push_back(index);
      if (!result_.is_checked) kinds_of_buffers.insert(encode_buffers(job.launch));
    }
    if (extras_.baseline) {
      const KernelCase baseline = case_of(extras_.baseline->variant);
      if (!baseline.subject.failure) kinds_of_buffers.insert(encode_buffers(baseline.launch));
    }
    // A tuned parameter must not change the answer, so with no `expect` the variants check each other.
    compares_variants_ = !result_.is_checked && has_buffers && kinds_of_buffers.size() == 1;
    result_.is_checked |= compares_variants_;
    return admitted;
  }

  void admit_stored() {
    if (!extras_.stored) return;
    result_.stored = std::min(extras_.stored->build, space_.variants.size());
    result_.is_stored_outside = result_.stored == space_.variants.size();
    if (result_.is_stored_outside) result_.trials.push_back({extras_.stored->variant});
  }

  // The stored choice is screened however little time there is.
  void screen_stored() {
    if (result_.stored) screen(*result_.stored);
  }

  std::unique_ptr<Strategy> strategy_for(const std::vector<std::size_t>& admitted) {
    result_.is_exhaustive = rules_.strategy == StrategyKind::automatic ? admitted.size() <= kLargestSmallSpace
                                                                       : rules_.strategy == StrategyKind::exhaustive;
    if (result_.is_exhaustive) return exhaustive_strategy(admitted.size(), rules_.seed);
    std::vector<Params> variants;
    variants.reserve(admitted.size());
    for (const std::size_t index : admitted) variants.push_back(space_.variants[index]);
    return search_strategy(variants, rules_.seed);
  }

  void screen_as_proposed(const std::vector<std::size_t>& admitted) {
    const auto find = [&](std::size_t place) -> std::optional<TrialReport> {
      result_.is_out_of_time = must_start_the_final();
      if (result_.is_out_of_time || failures_in_vain_ >= kFailuresInVain) return std::nullopt;
      const Trial& trial = screen(admitted[place]);
      screen_stored();
      ++result_.finished;
      rules_.on_progress(result_);
      return TrialReport{trial.has_run(), trial.screening_us};
    };
    follow(*strategy_for(admitted), [&](std::size_t place) { builds_.start(admitted[place]); }, find);
  }

  // The final is given the time that it is likely to take, but no more than a third of all.
  bool must_start_the_final() const {
    if (!rules_.deadline || !best_us_) return false;
    const Seconds one_round =
        Seconds(*best_us_ * 1e-6) * (2 * kFinalRound.fewest_of_slow_work) + Seconds(kFinalRound.seconds_allowed);
    const Seconds reserve =
        std::min<Seconds>(one_round * kFinalRounds * (kFinalists + 1), (*rules_.deadline - start_) / 3);
    return Clock::now() + reserve >= *rules_.deadline;
  }

  // Rejects the trial unless it can be run.
  std::optional<KernelCase> runnable_case_of(std::size_t index) {
    Trial& trial = result_.trials[index];
    try {
      const Result& built = builds_.wait_for(build_of(index));
      if (!built.has_image()) {
        reject(trial, built.image().empty() ? TrialOutcome::not_built : TrialOutcome::over_budget, failure_of(built));
        return std::nullopt;
      }
      KernelCase job = built_case_of(index);
      return fits_device(index, built.kernel_called(job.launch.call.kernel), job) ? std::optional(job) : std::nullopt;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::machine) throw;
      reject(trial, TrialOutcome::not_built, Failure::of(error));
      return std::nullopt;
    }
  }

  Screening screening_for(const KernelCase& job, Trial& trial) {
    const Digest name = digest_of_fields(digest_of_case(job), job.baseline ? digest_of_case(*job.baseline) : Digest{},
                                         stamp_of_files(job.launch));
    // A failure may be a timeout, which says nothing about a run that is allowed more time.
    const Digest name_of_failure = digest_of_fields(name, rules_.patience.count());
    for (const Digest& logged : {name, name_of_failure}) {
      const std::optional<Screening> found = log_.find(logged);
      trial.is_resumed = found.has_value();
      if (found) return *found;
    }
    Effort effort{kScreening, /*may_borrow_reference=*/true};
    if (best_us_) effort.stopping.hopeless_us = kHopeless * *best_us_;
    Screening screening = screening_of(meter_.measure(job, effort));
    // A missing file, or too little memory, may be mended by the next time.
    const bool is_its_own_doing = !screening.failure || screening.failure->kind == ErrorKind::kernel;
    if (is_its_own_doing) log_.add(screening.failure && !screening.is_wrong ? name_of_failure : name, screening);
    failures_in_vain_ = is_its_own_doing || best_us_ ? 0 : failures_in_vain_ + 1;
    return screening;
  }

  // Screens the trial, unless it has an outcome already.
  const Trial& screen(std::size_t index) {
    Trial& trial = result_.trials[index];
    const std::optional<KernelCase> job =
        trial.outcome == TrialOutcome::not_tried ? runnable_case_of(index) : std::nullopt;
    if (!job) return trial;

    const Screening screening = screening_for(*job, trial);
    if (screening.failure) {
      reject_for(trial, screening);
    } else {
      trial.outcome = TrialOutcome::timed;
      trial.screening_us = screening.time_us;
      if (!baseline_ && job->launch.reference) baseline_ = std::make_shared<const KernelCase>(*job);
      best_us_ = std::min(*trial.screening_us, best_us_.value_or(*trial.screening_us));
    }
    return trial;
  }

  bool is_in_every_final(std::size_t index) const {
    return (index == 0 && result_.has_default) || index == result_.stored;
  }

  // Returns whether any trial is timed. Being in every final gives a trial no lead over those that are faster.
  bool rank() {
    result_.ranking.clear();
    for (std::size_t index = 0; index < result_.trials.size(); ++index) {
      if (result_.trials[index].outcome == TrialOutcome::timed) result_.ranking.push_back(index);
    }
    std::ranges::stable_sort(result_.ranking, {}, [&](std::size_t index) {
      return std::pair(!contenders_.contains(index), result_.trials[index].time_us());
    });
    return !result_.ranking.empty();
  }

  std::vector<std::size_t> choose_finalists() {
    std::vector<std::size_t> finalists;
    const double reach = kWithinReach * *result_.trials[result_.ranking.front()].time_us();
    for (const std::size_t index : result_.ranking) {
      const bool contends = contenders_.size() < kFinalists && result_.trials[index].time_us() <= reach;
      if (contends) contenders_.insert(index);
      if (contends || is_in_every_final(index)) finalists.push_back(index);
    }
    return finalists;
  }

  // The rounds go back and forth, so that a drift in the clocks favours nobody.
  void hold_final() {
    contenders_.clear();
    std::vector<std::size_t> finalists = choose_finalists();
    std::map<std::size_t, Samples> times;
    for (std::size_t round = 0; round < kFinalRounds; ++round, std::ranges::reverse(finalists)) {
      for (const std::size_t index : finalists) {
        Trial& trial = result_.trials[index];
        if (trial.outcome != TrialOutcome::timed) continue;
        const Screening again =
            screening_of(meter_.measure(built_case_of(index), {kFinalRound, /*may_borrow_reference=*/round > 0}));
        if (again.failure) {
          reject_for(trial, again);
        } else {
          times[index].add(Seconds(*again.time_us * 1e-6));
          trial.final_us = times[index].median().count() * 1e6;
        }
      }
    }
    // A default or a stored choice that was only unlucky in the screening wins after all.
    for (const std::size_t index : finalists) {
      const std::optional<double> time = result_.trials[index].final_us;
      const auto is_slower = [&](std::size_t other) { return time < result_.trials[other].final_us; };
      if (time && std::ranges::any_of(contenders_, is_slower)) contenders_.insert(index);
    }
  }

  // Returns the failure of the variant that came furthest.
  Failure why_none_wins() const {
    const Trial& furthest = *std::ranges::max_element(result_.trials, {}, &Trial::outcome);
    Failure failure = furthest.failure.value();
    failure.cause =
        fmt::format("no variant can be chosen; {}: {}",
                    variant_label(result_.kernel, values_named(furthest.params, result_.tuned)), failure.cause);
    return failure;
  }

  const ProblemSpace& space_;
  const std::optional<std::uint64_t> size_;
  const ExtraVariants& extras_;
  const TuningRules& rules_;
  BuildQueue& builds_;
  KernelMeter& meter_;
  TrialLog& log_;
  const Clock::time_point start_ = Clock::now();

  TuningResult result_;
  std::shared_ptr<const KernelCase> baseline_;
  bool compares_variants_ = false;
  bool has_sought_baseline_ = false;
  std::optional<double> best_us_;
  std::size_t failures_in_vain_ = 0;
  std::set<std::size_t> contenders_;  // The finalists that may win.
};

}  // namespace

std::string_view name_of(TrialOutcome outcome) {
  return std::array{"not_tried", "device_limit", "not_built", "over_budget", "wrong_answer", "failed", "timed"}.at(
      static_cast<std::size_t>(outcome));
}

std::string TuningResult::label() const {
  return variant_label(kernel, problem) + (size > 0 ? " at size " + format_count(size) : "");
}

std::size_t TuningResult::count(TrialOutcome outcome) const {
  return std::ranges::count(trials, outcome, &Trial::outcome);
}

std::size_t TuningResult::measured() const { return std::ranges::count_if(trials, &Trial::has_run); }

TuningResult run_tuning(const std::string& kernel, const ProblemSpace& space, std::optional<std::uint64_t> size,
                        const ExtraVariants& extras, const TuningRules& rules, BuildQueue& builds, KernelMeter& meter,
                        TrialLog& log) {
  return TuningRun(kernel, space, size, extras, rules, builds, meter, log).run();
}

}  // namespace gpukern
