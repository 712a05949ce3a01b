#include "builtins/reduce/reduction_bench.h"

#include <fmt/core.h>

#include <algorithm>

#include "builtins/reduce/checked_input.h"
#include "builtins/reduce/host_reducer.h"
#include "builtins/reduce/program.h"
#include "builtins/reduce/reducer.h"
#include "gpu/driver/context.h"

namespace gpukern {
namespace {

// No integer is a NaN, so counting them reads nothing.
bool reads_input(Reduction reduction) { return reduction.operation != Operation::count || !is_integer(reduction.type); }

std::vector<Reduction> reductions_of(const ReductionBench& bench) {
  std::vector<Reduction> reductions;
  for (const ScalarType type : bench.types) {
    for (const Operation operation : bench.operations) reductions.push_back({operation, type});
  }
  return reductions;
}

Measurement subject_of(Reduction reduction, std::uint64_t size, const ReductionBench& bench) {
  Measurement subject{
      .op = std::string(name_of(reduction.operation)), .type = std::string(name_of(reduction.type)), .size = size};
  if (bench.offset > 0) subject.params.emplace_back("offset", std::to_string(bench.offset));
  if (bench.ddof > 0) subject.params.emplace_back("ddof", std::to_string(bench.ddof));
  subject.bytes = reads_input(reduction) ? size * size_of(reduction.type) : 0;
  return subject;
}

void check_answers(Measurement& measurement, Operation operation, const std::vector<Answer>& answers,
                   const Reference& reference, std::uint64_t ddof) {
  for (std::size_t nth = 0; nth < answers.size(); ++nth) {
    const Operation statistic = statistic_at(operation, nth);
    measurement.answers.emplace_back(name_of(statistic), answers[nth].text());
    if (measurement.failure) continue;
    if (reference.overflowed_to(statistic, answers[nth].value(), ddof)) {
      measurement.failure = {ErrorKind::kernel,
                             fmt::format("wrong answer: double precision overflowed in the {}", name_of(statistic)),
                             "scale the elements down"};
    }
    if (reference.accepts(statistic, answers[nth].value(), ddof)) continue;
    const auto text = [](std::optional<Exact> value) { return value ? fmt::format("{}", *value) : "nothing"; };
    measurement.failure = {ErrorKind::kernel,
                           fmt::format("wrong answer: the GPU's {} is {}, and the host's {}", name_of(statistic),
                                       text(answers[nth].value()), text(reference.answer(statistic, ddof)))};
  }
  measurement.verified = !measurement.failure;
}

void check_and_time(Measurement& measurement, Reducer& reducer, const CheckedInput& input, std::uint64_t ddof,
                    const Timer& timer, StreamHandle stream) {
  const Operation operation = reducer.reduction().operation;
  const AnswerBuffer answers(operation, stream);
  const auto enqueue = [&] { reducer.enqueue({input.address(), input.length(), answers.address(), ddof}, stream); };
  answers.spoil();
  enqueue();
  const std::vector<Answer> first = answers.read();
  check_answers(measurement, operation, first, input.reference(), ddof);
  if (measurement.failure) return;

  answers.spoil();
  const std::optional<Timing> timing = timer.measure(enqueue);
  if (answers.read() == first) {
    measurement.timing = timing;
  } else {
    measurement.verified = false;
    measurement.failure = {ErrorKind::kernel, "wrong answer: the last run's differs from the first's"};
  }
}

}  // namespace

bool ReductionBench::has_rates() const {
  return std::ranges::any_of(reductions_of(*this), reads_input) &&
         std::ranges::any_of(sizes, [](std::uint64_t size) { return size > 0; });
}

std::vector<Measurement> measure_reductions(const Device& device, Backend& backend, const ReductionBench& bench) {
  const std::vector<Reduction> reductions = reductions_of(bench);
  const std::vector<std::string> cubins = reduction_cubins(backend, reductions, device.arch);

  const Context context(device);
  const Stream stream;
  const Timer timer(device, stream.handle(), bench.cache);
  const ElementSource from_file = [&](std::uint64_t first, std::span<std::byte> elements) {
    bench.file->read(first, elements);
  };

  std::vector<Measurement> measurements(reductions.size() * bench.sizes.size());
  for (std::size_t first = 0; first < reductions.size(); first += bench.operations.size()) {
    const ScalarType type = reductions[first].type;
    for (std::size_t column = 0; column < bench.sizes.size(); ++column) {
      const std::uint64_t size = bench.sizes[column];
      bench.on_start(subject_of(reductions[first], size, bench));
      std::optional<CheckedInput> input;
      std::optional<Failure> failure;
      try {
        input.emplace(type, size, bench.offset, bench.file != nullptr ? from_file : random_elements(type),
                      stream.handle());
      } catch (const Error& error) {
        failure = Failure::of(error);
      }
      for (std::size_t row = first; row < first + bench.operations.size(); ++row) {
        Measurement& measurement = measurements[row * bench.sizes.size() + column] =
            subject_of(reductions[row], size, bench);
        measurement.failure = failure;
        if (failure) continue;
        bench.on_start(measurement);
        Reducer reducer(device, reductions[row], cubins[row]);
        check_and_time(measurement, reducer, *input, bench.ddof, timer, stream.handle());
      }
    }
  }
  return measurements;
}

}  // namespace gpukern
