// The tuning of one problem at one size.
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

// What became of one variant. From `wrong_answer` on, it has been on the GPU.
enum class TrialOutcome { not_tried, device_limit, not_built, over_budget, wrong_answer, failed, timed };

std::string_view name_of(TrialOutcome outcome);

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

struct TuningResult {
  std::string kernel;
  Params problem;
  std::set<std::string> tuned;
  std::uint64_t size = 0;

  bool is_exhaustive = true;
  bool is_out_of_time = false;
  bool is_checked = false;  // Every variant is held to `expect`, or else to the buffers that the baseline leaves.
  std::uint64_t ruled_out = 0;
  std::vector<Trial> trials;
  bool has_default = false;  // It is the first trial.
  std::size_t finished = 0;  // How many trials the strategy has had an answer for.

  std::optional<std::size_t> stored;  // The trial of the choice that was stored before.
  bool is_stored_outside = false;     // It is the last trial, and no variant of the space.

  std::vector<std::size_t> ranking;  // Of the timed trials: the finalists, then the others, the fastest first.
  std::optional<Failure> failure;    // Why the ranking is empty.

  std::string label() const;
  std::size_t count(TrialOutcome outcome) const;
  std::size_t measured() const;
  bool is_won_from_outside() const { return is_stored_outside && !ranking.empty() && ranking.front() == stored; }
  std::optional<double> default_time_us() const { return has_default ? trials.front().time_us() : std::nullopt; }
};

struct TuningRules {
  using Clock = std::chrono::steady_clock;

  StrategyKind strategy = StrategyKind::automatic;
  std::uint64_t seed = 0;
  std::optional<Clock::time_point> deadline;  // It is passed if no variant has been timed by then.
  Seconds patience{};                         // What the meter allows one run.
  bool must_be_checked = false;               // Otherwise a contest is held even if nothing tells a wrong answer.
  std::function<void(const TuningResult&)> on_progress = [](const TuningResult&) {};
};

// A variant with a part in a contest, which need not be in its space.
struct ExtraVariant {
  Params variant;
  std::size_t build = 0;  // Its number for the builds: as in the space, or past the space's end.
};

struct ExtraVariants {
  // Its reference gives the answer of all that have its buffers. If it cannot, that of the first variant that works
  // does.
  std::optional<ExtraVariant> baseline;
  std::optional<ExtraVariant> stored;  // It is measured early, and in the final.
};

// `builds` must number the variants as `space` does.
TuningResult run_tuning(const std::string& kernel, const ProblemSpace& space, std::optional<std::uint64_t> size,
                        const ExtraVariants& extras, const TuningRules& rules, BuildQueue& builds, KernelMeter& meter,
                        TrialLog& log);

}  // namespace gpukern
