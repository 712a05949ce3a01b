#include "reduce/reduction_bench.h"

#include <fmt/core.h>

#include "driver/context.h"
#include "reduce/answer_buffer.h"
#include "reduce/checked_input.h"
#include "reduce/program.h"
#include "reduce/reducer.h"

namespace gpukern {
namespace {

Measurement subject_of(Reduction reduction, std::uint64_t size, const ReductionBench& bench) {
  Measurement subject{
      .op = std::string(name_of(reduction.operation)), .type = std::string(name_of(reduction.type)), .size = size};
  if (bench.offset > 0) subject.params.emplace_back("offset", std::to_string(bench.offset));
  if (bench.ddof > 0) subject.params.emplace_back("ddof", std::to_string(bench.ddof));
  // No integer is a NaN, so counting them reads nothing.
  const bool reads_input = reduction.operation != Operation::count || !is_integer(reduction.type);
  subject.bytes = reads_input ? size * size_of(reduction.type) : 0;
  return subject;
}

void check_answers(Measurement& measurement, Operation operation, const std::vector<Answer>& answers,
                   const Reference& reference, std::uint64_t ddof) {
  for (std::size_t nth = 0; nth < answers.size(); ++nth) {
    const Operation statistic = statistic_at(operation, nth);
    measurement.answers.emplace_back(name_of(statistic), answers[nth].text());
    if (measurement.failure || reference.accepts(statistic, answers[nth].value(), ddof)) continue;
    const auto text = [](std::optional<Exact> value) { return value ? fmt::format("{}", *value) : "nothing"; };
    measurement.failure = {ErrorKind::kernel,
                           fmt::format("wrong answer: the GPU's {} is {}, and the host's {}", name_of(statistic),
                                       text(answers[nth].value()), text(reference.answer(statistic, ddof)))};
  }
  measurement.verified = !measurement.failure;
}

}  // namespace

std::vector<Measurement> measure_reductions(const Device& device, Engine& engine, const ReductionBench& bench) {
  std::vector<Reduction> reductions;
  for (const ScalarType type : bench.types) {
    for (const Operation operation : bench.operations) reductions.push_back({operation, type});
  }
  const std::vector<std::string> cubins = reduction_cubins(engine, reductions, device.arch);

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
      const CheckedInput input(type, size, bench.offset, bench.file != nullptr ? from_file : random_elements(type),
                               stream.handle());
      for (std::size_t row = first; row < first + bench.operations.size(); ++row) {
        Measurement& measurement = measurements[row * bench.sizes.size() + column] =
            subject_of(reductions[row], size, bench);
        bench.on_start(measurement);
        Reducer reducer(device, reductions[row], cubins[row]);
        const AnswerBuffer answers(reductions[row].operation, stream.handle());
        const auto enqueue = [&] {
          reducer.enqueue({input.address(), size, answers.address(), bench.ddof}, stream.handle());
        };
        answers.spoil();
        enqueue();
        check_answers(measurement, reductions[row].operation, answers.read(), input.reference(), bench.ddof);
        if (!measurement.failure) measurement.timing = timer.measure(enqueue);
      }
    }
  }
  return measurements;
}

}  // namespace gpukern
