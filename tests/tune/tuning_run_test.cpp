// Tests tuning runs against a made-up compiler and GPU. tests/on_gpu/test_tune_kernels.py uses the real ones.
#include "tune/search/tuning_run.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "backend/budget.h"
#include "base/files.h"
#include "base/strings.h"
#include "manifest/inputs.h"

namespace gpukern {
namespace {

// The variant 13 does not compile, and each needs as many registers as its number.
Result compile_number(const Request& request) {
  const std::string& source = request.program().content;
  const auto number = static_cast<std::uint32_t>(std::stoi(source));
  Result result;
  result.name = request.origin.name;
  result.params = request.origin.params;
  result.target = request.target;
  result.status = number == 13 ? Status::failed : Status::compiled;
  if (number == 13) {
    result.failure = Failure{};
  } else {
    result.output = {
        .kind = OutputKind::cubin, .image = source, .kernels = {{.name = "k", .resources = Resources{number}}}};
  }
  hold_to_budget(result, request.budget);
  return result;
}

struct ScriptedMeter : KernelMeter {
  const Device& device() const override { return limits; }
  Measurement measure(const KernelCase& job, const Effort& /*effort*/) override {
    const int number = std::stoi(job.output->image);
    has_reference = job.launch.reference.has_value();
    Measurement made = job.subject;
    if (launches_block) return made;
    if (const double time = script(number, ++runs[number]); time > 0) {
      made.timing = Timing{time};
    } else {
      if (!times_out) made.verified = false;
      made.failure = Failure{time < 0 ? ErrorKind::machine : ErrorKind::kernel, "wrong answer"};
    }
    return made;
  }

  Device limits{.arch = {90}, .max_threads_per_block = 512, .registers_per_block = 8192};
  std::function<double(int number, int run)> script = [](int number, int /*run*/) { return 100.0 - number; };
  std::map<int, int> runs;
  bool times_out = false;  // A failing variant times out, in place of giving a wrong answer.
  bool launches_block = false;
  bool has_reference = false;  // The last job had a reference kernel.
};

struct Arena {
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { std::filesystem::remove_all(folder); }

  std::vector<ProblemSpace> spaces(const std::string& fields, InputOptions inputs = {}) const {
    replace_file(folder + "/k.cu", "$N$", ErrorKind::input);
    replace_file(folder + "/m.json",
                 R"({"kernels": {"name": "k", "sources": "k.cu", "launch": {"grid": 1, "block": "32 * N")" + launch +
                     "}, " + fields + "}}",
                 ErrorKind::input);
    inputs.inputs = {folder + "/m.json"};
    return problem_spaces(read_inputs(inputs).front(), {{90}, OutputKind::cubin});
  }

  TuningResult run(const std::string& values, const std::string& more = "") {
    const ProblemSpace space = spaces(R"("params": {"N": {"default": 1, "tune": )" + values + "}}" + more).front();
    BuildQueue builds({.jobs = 2},
                      [&](std::size_t index) { return compile_number(space.set->request(space.variants[index])); });
    TrialLog log(folder + "/log", resumes, warnings);
    return run_tuning("k", space, std::nullopt, extras, rules, builds, meter, log);
  }

  std::string folder = std::filesystem::temp_directory_path() / ("gpukern-tuning-run-" + std::to_string(::getpid()));
  Warnings warnings{[](const std::string& text) { FAIL_CHECK(text); }};

  ScriptedMeter meter;
  TuningRules rules;
  ExtraVariants extras;
  std::string launch;  // These fields are added to the manifest's launch.
  bool resumes = false;
};

std::string winner_of(const TuningResult& result) { return result.trials.at(result.ranking.at(0)).params[0].second; }

}  // namespace

TEST_CASE_FIXTURE(Arena, "the parameters with tune are the space, and the others make problems") {
  const std::string fields =
      R"("where": "N * W < 12", "params": {"W": [2, 4], "N": {"expr": "W - 1", "tune": [2, 3, 3]}})";
  const std::vector<ProblemSpace> all = spaces(fields);
  REQUIRE(all.size() == 2);
  CHECK(all[0].problem == Params{{"W", "2"}});
  CHECK(all[0].variants ==
        std::vector<Params>{{{"W", "2"}, {"N", "1"}}, {{"W", "2"}, {"N", "2"}}, {{"W", "2"}, {"N", "3"}}});
  CHECK(all[0].has_default);
  CHECK(all[1].ruled_out == 1);
  CHECK(!all[1].has_default);

  const std::vector<ProblemSpace> fixed = spaces(fields, {.set = {"N=2"}});
  REQUIRE(fixed.size() == 2);
  CHECK(fixed[1].variants.size() == 1);
  CHECK(fixed[1].tuned == std::set<std::string>{"N"});
  CHECK_THROWS_WITH(spaces(fields, {.set = {"N=9"}}), doctest::Contains("leaves no variant"));
}

TEST_CASE_FIXTURE(Arena, "with no tune, the parameters with several values are the space, but for dtypes and rows") {
  const std::vector<ProblemSpace> all = spaces(
      R"("where": "sizeof(T) > R", "rows": [{"R": 1}, {"R": 2}], "params": {"T": ["float", "double"], "N": [4, 2, 8]})");
  REQUIRE(all.size() == 4);
  CHECK(all[3].problem == Params{{"R", "2"}, {"T", "double"}});
  CHECK(all[3].variants.size() == 3);
  CHECK(values_named(all[3].variants[0], all[3].tuned) == Params{{"N", "4"}});
}

TEST_CASE_FIXTURE(Arena, "what breaks a constraint, a budget or a limit is never run, and a wrong answer never wins") {
  meter.limits.registers_per_block = 14 * 14 * 32 - 1;
  meter.script = [](int number, int /*run*/) { return number == 3 ? 0 : 100.0 - number; };
  const TuningResult result =
      run("[1, 2, 3, 4, 13, 14, 15, 17]", R"(, "where": "N != 4", "budget": {"registers": 14})");
  std::vector<std::string> outcomes;
  outcomes.reserve(result.trials.size());
  for (const Trial& trial : result.trials) outcomes.emplace_back(name_of(trial.outcome));
  CHECK(join(outcomes, " ") == "timed timed wrong_answer not_built device_limit over_budget device_limit");
  CHECK(result.ruled_out == 1);
  CHECK(meter.runs.size() == 3);
  CHECK(winner_of(result) == "2");
}

TEST_CASE_FIXTURE(Arena, "the final decides") {
  SUBCASE("a lucky screening does not win") {
    meter.script = [](int number, int run) { return number == 2 && run == 1 ? 93 : 100.0 - number; };
    const TuningResult result = run("[2, 3, 4]");
    CHECK(winner_of(result) == "4");
    CHECK(result.default_time_us() == doctest::Approx(99));
  }
  SUBCASE("an unlucky default does") {
    meter.script = [](int number, int run) { return number == 1 && run == 1 ? 500 : 100.0 + number; };
    CHECK(winner_of(run("[2, 3]")) == "1");
  }
  SUBCASE("when the finalists fail, the next best comes before the default") {
    meter.script = [](int number, int run) { return number == 4 && run > 2 ? 0 : 100.0 / number; };
    CHECK(winner_of(run("[2, 3, 4]")) == "3");
  }
}

TEST_CASE_FIXTURE(Arena, "with no winner the cause is told, and a lacking machine is not tried for long") {
  meter.script = [](int /*number*/, int /*run*/) { return -1; };
  const TuningResult result = run("[2, 3, 4, 5, 6]");
  CHECK(result.failure->kind == ErrorKind::machine);
  CHECK(meter.runs.size() == 3);
}

TEST_CASE_FIXTURE(Arena, "past the deadline only one that works is looked for") {
  rules.deadline = TuningRules::Clock::now();
  meter.script = [](int number, int /*run*/) { return number == 1 ? 0 : 5; };
  const TuningResult result = run("[2, 3, 4]");
  CHECK(result.is_out_of_time);
  CHECK(result.count(TrialOutcome::timed) == 1);
  CHECK(result.count(TrialOutcome::not_tried) == 2);
}

TEST_CASE_FIXTURE(Arena, "an interrupted tuning run repeats only what its log has lost") {
  meter.script = [](int number, int /*run*/) { return number == 2 ? 0 : 100.0 / number; };
  rules.on_progress = [](const TuningResult& so_far) {
    if (so_far.finished == 4) throw std::runtime_error("interrupted");
  };
  CHECK_THROWS(run("[2, 3, 4, 5, 6]"));
  std::filesystem::resize_file(folder + "/log", std::filesystem::file_size(folder + "/log") - 1);

  rules = {};
  resumes = true;
  const TuningResult result = run("[2, 3, 4, 5, 6]");
  CHECK(std::ranges::count(result.trials, true, &Trial::is_resumed) == 3);
  CHECK(result.count(TrialOutcome::wrong_answer) == 1);
  CHECK(winner_of(result) == "6");
}

TEST_CASE_FIXTURE(Arena, "a stored choice that was unlucky in the screening still wins the final") {
  extras.stored = {{{"N", "3"}}, 2};
  meter.script = [](int number, int run) { return number == 3 && run == 1 ? 500 : 100.0 / number; };
  CHECK(winner_of(run("[2, 3]")) == "3");
}

TEST_CASE_FIXTURE(Arena, "a logged failure does not outlast its cause") {
  launch = R"(, "args": [{"type": "int", "length": 1, "expect": {"file": "y.bin"}}])";
  replace_file(folder + "/y.bin", "1234", ErrorKind::input);
  meter.script = [](int number, int /*run*/) { return number == 2 ? 0 : 100.0 / number; };
  std::function<void()> mend = [&] {
    std::filesystem::last_write_time(folder + "/y.bin",
                                     std::filesystem::file_time_type::clock::now() + std::chrono::hours(1));
  };
  SUBCASE("a wrong answer, once its file is mended") {}
  SUBCASE("a timeout, once there is more time") {
    meter.times_out = true;
    mend = [&] { rules.patience = Seconds(60); };
  }
  run("[2]");
  resumes = true;
  meter.script = [](int number, int /*run*/) { return 100.0 / number; };
  CHECK(winner_of(run("[2]")) == "1");
  mend();
  CHECK(winner_of(run("[2]")) == "2");
}

TEST_CASE_FIXTURE(Arena, "with no expect, variants with equal buffers check each other, and others are refused") {
  rules.must_be_checked = true;
  launch = R"(, "args": [{"type": "int", "length": 4}])";
  CHECK(run("[2, 3]").is_checked);
  CHECK(meter.has_reference);

  launch = R"(, "args": [{"type": "int", "length": "N"}])";
  const TuningResult refused = run("[2, 3]");
  CHECK(refused.failure.value().kind == ErrorKind::input);
  CHECK(refused.measured() == 0);
}

TEST_CASE_FIXTURE(Arena, "nothing wins where launches block") {
  meter.launches_block = true;
  CHECK(run("[2, 3]").failure.value().kind == ErrorKind::machine);
}

}  // namespace gpukern
