// A tuning run finds the fastest correct variant for one problem at one size. It screens variants with a short
// measurement each, and then times the best of them again in a final.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/bench/kernel_bench.h"
#include "tune/search/build_queue.h"
#include "tune/search/problem_space.h"
#include "tune/search/trial_log.h"

namespace gpukern {

enum class StrategyKind { automatic, exhaustive, search };

// What became of one variant. The outcomes from `wrong_answer` on mean that it has run on the GPU.
enum class TrialOutcome { not_tried, device_limit, not_built, over_budget, wrong_answer, failed, timed };

std::string_view name_of(TrialOutcome outcome);

// One variant of a tuning run, with its outcome and its times.
struct Trial {
  Params params;
  TrialOutcome outcome = TrialOutcome::not_tried;
  std::optional<Failure> failure;
  std::optional<double> screening_us;
  std::optional<double> final_us;
  bool is_resumed = false;  // An interrupted command screened it.

  bool has_run() const { return outcome >= TrialOutcome::wrong_answer; }
  std::optional<double> time_us() const { return final_us ? final_us : screening_us; }
};

// What a tuning run has found.
struct TuningResult {
  std::string kernel;
  Params problem;
  std::set<std::string> tuned;
  std::uint64_t size = 0;

  bool is_exhaustive = true;
  bool is_out_of_time = false;
  bool is_checked = false;  // Every variant is checked against `expect`, or else against the baseline's buffers.
  std::uint64_t ruled_out = 0;
  std::vector<Trial> trials;
  bool has_default = false;  // The default variant is the first trial.
  std::size_t finished = 0;  // The strategy has had a report on this many trials.

  std::optional<std::size_t> stored;  // This is the index of the trial of the choice that was stored before.
  bool is_stored_outside = false;     // That choice is not in the space, and is the last trial.

  // These are the indices of the timed trials: the finalists, and then the others, each from the fastest to the
  // slowest.
  std::vector<std::size_t> ranking;
  // If the ranking is empty, this says why.
  std::optional<Failure> failure;

  std::string label() const;
  std::size_t count(TrialOutcome outcome) const;
  // Returns how many variants have run on the GPU.
  std::size_t measured() const;
  // Returns whether the winner is a stored choice from outside the space.
  bool is_won_from_outside() const { return is_stored_outside && !ranking.empty() && ranking.front() == stored; }
  std::optional<double> default_time_us() const { return has_default ? trials.front().time_us() : std::nullopt; }
};

struct TuningRules {
  using Clock = std::chrono::steady_clock;

  StrategyKind strategy = StrategyKind::automatic;
  std::uint64_t seed = 0;
  std::optional<Clock::time_point> deadline;  // The run goes on past it until a variant has been timed.
  Seconds patience{};                         // The meter allows one run of a kernel this long.
  bool must_be_checked = false;               // If so, the run fails when no answer can be checked.
  std::function<void(const TuningResult&)> on_progress = [](const TuningResult&) {};
};

// A variant that has a special role in a tuning run. It need not be in the run's space.
struct ExtraVariant {
  Params variant;
  std::size_t build = 0;  // This is its number in the BuildQueue: its index in the space, or a higher number.
};

struct ExtraVariants {
  // The baseline's reference kernel gives the right answer for all variants that have the same buffers. If it cannot be
  // run, the reference of the first variant that works does.
  std::optional<ExtraVariant> baseline;
  std::optional<ExtraVariant> stored;  // The choice that was stored before is measured early, and again in the final.
};

// Does one tuning run. `builds` must number the variants as `space` does. If no variant wins, the result has a failure.
TuningResult run_tuning(const std::string& kernel, const ProblemSpace& space, std::optional<std::uint64_t> size,
                        const ExtraVariants& extras, const TuningRules& rules, BuildQueue& builds, KernelMeter& meter,
                        TrialLog& log);

}  // namespace gpukern
