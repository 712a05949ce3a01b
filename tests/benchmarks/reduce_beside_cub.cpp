// Times the built-in reductions beside cub::DeviceReduce, the memory's peak and a bare copy, and prints the tables of
// docs/performance.md. Every answer is checked before it is timed. With the argument `sum`, it times only the f32 sum.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <string_view>
#include <vector>

#include "backend/backend.h"
#include "builtins/reduce/checked_input.h"
#include "builtins/reduce/host_reducer.h"
#include "builtins/reduce/program.h"
#include "cub_reduce.h"
#include "gpu/driver/context.h"
#include "gpu/timing/samples.h"
#include "gpu/timing/timer.h"

namespace gpukern {
namespace {

constexpr int kFirstPower = 10;
constexpr int kLastPower = 30;
constexpr std::array kRacedOperations{Operation::sum, Operation::min, Operation::max, Operation::argmax};

// CUB's two launches take one of two times, equally often, and a median would flip between them.
double midhinge(const Timing& timing) { return (timing.lower_quartile_us + timing.upper_quartile_us) / 2; }

class Ratios {
 public:
  void add(int power, double ratio) { by_power_[power] = ratio; }

  // The mean is over the even powers, and the lowest over all.
  std::string summary() const {
    double logs = 0;
    for (int power = kFirstPower; power <= kLastPower; power += 2) logs += std::log(by_power_.at(power));
    const auto lowest = std::ranges::min_element(by_power_, {}, [](const auto& entry) { return entry.second; });
    return fmt::format("{:.2f}, lowest {:.2f} at 2^{}", std::exp(logs / (1 + (kLastPower - kFirstPower) / 2.0)),
                       lowest->second, lowest->first);
  }

  double mean_of_all() const {
    double logs = 0;
    for (const auto& entry : by_power_) logs += std::log(entry.second);
    return std::exp(logs / static_cast<double>(by_power_.size()));
  }

 private:
  std::map<int, double> by_power_;
};

class Bench {
 public:
  Bench() {
    fmt::print("{}, peak {:.0f} GB/s, CUB {}\n", device_.name, device_.peak_bytes_per_second / 1e9, cub_version());
  }

  void compile_all() {
    std::vector<Reduction> reductions;
    for (const ScalarType type : kReducibleTypes) {
      for (const Operation operation : kOperations) reductions.push_back({operation, type});
    }
    reduction_cubins(backend_, reductions, device_.arch);
  }

  void race_f32_sum() {
    fmt::print(
        "\n| f32 sum of | CUB, µs | its quartiles | CUB atomic, µs | gpukern, µs | CUB / gpukern | atomic / gpukern "
        "|\n");
    Ratios usual;
    Ratios at_its_best;
    Ratios atomic;
    Reducer reducer = load({});
    for (int power = kFirstPower; power <= kLastPower; ++power) {
      const CheckedInput input = random_input(ScalarType::f32, std::uint64_t{1} << power);
      const Timing cub = time_cub({}, input);
      const double in_atomic_mode = cub_has_atomic_sum() ? midhinge(time_cub_atomic(input)) : NAN;
      const Timing timing = time_ours(reducer, input);
      const double ours = midhinge(timing);
      fmt::print("| 2^{} | {:.2f} | {:.2f} to {:.2f} | {:.2f} | {:.2f} | {:.2f} | {:.2f} |\n", power, midhinge(cub),
                 cub.lower_quartile_us, cub.upper_quartile_us, in_atomic_mode, ours, midhinge(cub) / ours,
                 in_atomic_mode / ours);
      usual.add(power, midhinge(cub) / ours);
      at_its_best.add(power, cub.lower_quartile_us / timing.lower_quartile_us);
      atomic.add(power, in_atomic_mode / ours);
    }
    fmt::print("\ngeometric means: CUB {}; lower quartiles {}; atomic {}\n", usual.summary(), at_its_best.summary(),
               cub_has_atomic_sum() ? atomic.summary() : "not in this CUB");
    fmt::print("with the odd powers too: CUB {:.2f}\n", usual.mean_of_all());
  }

  void race_the_rest() {
    fmt::print("\n| CUB / gpukern | sum | min | max | argmax |\n");
    for (const ScalarType type : kReducibleTypes) {
      std::map<Operation, Ratios> ratios;
      for (int power = kFirstPower; power <= kLastPower; power += 2) {
        const CheckedInput input = random_input(type, std::uint64_t{1} << power);
        for (const Operation operation : kRacedOperations) {
          Reducer reducer = load({operation, type});
          ratios[operation].add(power,
                                midhinge(time_cub({operation, type}, input)) / midhinge(time_ours(reducer, input)));
        }
      }
      fmt::print("| {} |", name_of(type));
      for (const auto& entry : ratios) fmt::print(" {} |", entry.second.summary());
      fmt::print("\n");
    }
  }

  void show_share_of_peak() {
    constexpr std::uint64_t bytes = 4 * kGibibyte;
    fmt::print("\n| share of the peak at 4 GiB |");
    for (const std::string_view name : kOperationNames) fmt::print(" {} |", name);
    for (const ScalarType type : {ScalarType::f32, ScalarType::f64}) {
      const CheckedInput input = random_input(type, bytes / size_of(type));
      fmt::print("\n| {} |", name_of(type));
      for (const Operation operation : kOperations) {
        Reducer reducer = load({operation, type});
        fmt::print(" {:.1f}% |", 1e8 * bytes / time_ours(reducer, input).median_us / device_.peak_bytes_per_second);
      }
    }
    fmt::print("\n");
  }

  void show_misalignment() {
    Reducer reducer = load({});
    const double aligned = time_ours(reducer, random_input(ScalarType::f32, 1 << 26)).median_us;
    const double shifted = time_ours(reducer, random_input(ScalarType::f32, 1 << 26, 1)).median_us;
    fmt::print("\nf32 sum of 2^26: {:.2f} µs aligned, {:.2f} µs off by one element: {:+.1f}%\n", aligned, shifted,
               100 * (shifted / aligned - 1));
  }

  // By the host's clock, since that is what a caller waits for.
  void race_bare_copy(std::size_t bytes) {
    const MappedMemory pinned(bytes);
    const std::span array(static_cast<std::byte*>(pinned.on_host()), bytes);
    random_elements(ScalarType::f32)(0, array);
    const DeviceMemory destination(bytes);
    Reducer reducer = load({});
    HostReducer host(reducer);
    require(Reference(ScalarType::f32, array).accepts(Operation::sum, host.reduce(array, 0).front().value()),
            "the host sum");

    Samples copies;
    Samples sums;
    for (int round = 0; round < 15; ++round) {
      const auto start = std::chrono::steady_clock::now();
      destination.write(0, array, stream_.handle());
      const auto copied = std::chrono::steady_clock::now();
      host.reduce(array, 0);
      sums.add(std::chrono::steady_clock::now() - copied);
      copies.add(copied - start);
    }
    const double gigabytes = static_cast<double>(bytes) / 1e9;
    fmt::print("pinned {}: copy {:.1f} GB/s, f32 sum {:.1f} GB/s: {:.1f}%\n", format_bytes(bytes),
               gigabytes / copies.median().count(), gigabytes / sums.median().count(),
               100 * (copies.median() / sums.median()));
  }

 private:
  static void require(bool holds, std::string_view who) {
    if (!holds) throw Error(ErrorKind::kernel, fmt::format("{} gave a wrong answer", who));
  }

  Reducer load(Reduction reduction) { return {device_, reduction, reduction_cubin(backend_, reduction, device_.arch)}; }

  CheckedInput random_input(ScalarType type, std::uint64_t length, std::uint64_t offset = 0) const {
    return {type, length, offset, random_elements(type), stream_.handle()};
  }

  Timing time(const Timer::Enqueue& enqueue) const {
    if (const auto timing = timer_.measure(enqueue)) return *timing;
    throw Error(ErrorKind::machine, kLaunchesBlock, kHowToUnblockLaunches);
  }

  Timing time_ours(Reducer& reducer, const CheckedInput& input) const {
    const Operation operation = reducer.reduction().operation;
    const auto enqueue = [&] {
      reducer.enqueue({input.address(), input.length(), answers_.address()}, stream_.handle());
    };
    answers_.spoil();
    enqueue();
    const std::vector<Answer> answers = answers_.read();
    for (std::size_t nth = 0; nth < answer_count(operation); ++nth) {
      require(input.reference().accepts(statistic_at(operation, nth), answers[nth].value()), "gpukern");
    }
    return time(enqueue);
  }

  CubCall cub_call(const CheckedInput& input) const {
    return {scratch_.address(), scratch_.bytes(), input.address(), static_cast<int>(input.length()),
            answers_.address(), stream_.handle()};
  }

  // CUB promises less of a sum of floats than we do, so this only makes sure that it read everything.
  void check_cub(Operation operation, ScalarType result_type, const CheckedInput& input) const {
    Exact value = 0;
    load_scalars(result_type, std::as_bytes(std::span(&answers_.read().front(), 1)).data(), {&value, 1});
    const Exact right = *input.reference().answer(operation);
    const bool is_rounded = operation == Operation::sum && !is_integer(result_type);
    require(std::abs(value - right) <= (is_rounded ? 1e-4L * std::abs(right) : 0), "CUB");
  }

  Timing time_cub(Reduction reduction, const CheckedInput& input) const {
    answers_.spoil();
    check_cub(reduction.operation, enqueue_cub(reduction, cub_call(input)), input);
    return time([&] { enqueue_cub(reduction, cub_call(input)); });
  }

  Timing time_cub_atomic(const CheckedInput& input) const {
    answers_.spoil();
    enqueue_cub_atomic_sum(cub_call(input));
    check_cub(Operation::sum, ScalarType::f32, input);
    return time([&] { enqueue_cub_atomic_sum(cub_call(input)); });
  }

  Backend backend_{Settings::from_environment(), [](const std::string& text) { fmt::print(stderr, "{}\n", text); }};
  Device device_ = find_device(0);
  Context context_{device_};
  Stream stream_;
  Timer timer_{device_, stream_.handle()};
  AnswerBuffer answers_{Operation::stats, stream_.handle()};
  DeviceMemory scratch_{kMebibyte};
};

}  // namespace
}  // namespace gpukern

int main(int count, char** words) try {
  using namespace gpukern;
  Bench bench;
  bench.race_f32_sum();
  if (count > 1 && std::string_view(words[1]) == "sum") return 0;
  bench.compile_all();
  bench.show_share_of_peak();
  bench.show_misalignment();
  bench.race_bare_copy(64 * kMebibyte);
  bench.race_bare_copy(512 * kMebibyte);
  bench.race_the_rest();
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
