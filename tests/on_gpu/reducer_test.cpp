// The reduction kernels on inputs that the command line cannot give them. test_library.py runs these.
#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <limits>
#include <set>
#include <vector>

#include "base/threads.h"
#include "builtins/reduce/checked_input.h"
#include "builtins/reduce/host_reducer.h"
#include "builtins/reduce/program.h"
#include "gpu/bench/host_array.h"
#include "gpu/driver/context.h"
#include "gpu/timing/timer.h"
#include "on_device.h"

namespace gpukern {
namespace {

Bytes bytes_of(ScalarType type, const std::vector<Exact>& values) {
  Bytes bytes(values.size() * size_of(type));
  store_scalars(type, values, bytes.data());
  return bytes;
}

Bytes random_bytes(ScalarType type, std::size_t length) {
  Bytes bytes(length * size_of(type));
  random_elements(type)(0, bytes);
  return bytes;
}

void check_answers(Operation operation, const std::vector<Answer>& answers, const Reference& reference,
                   std::uint64_t ddof = 0) {
  for (std::size_t nth = 0; nth < answer_count(operation); ++nth) {
    const Operation statistic = statistic_at(operation, nth);
    INFO(std::string(name_of(statistic)), " is ", answers[nth].text(), ", not ",
         reference.answer(statistic, ddof).value_or(NAN));
    CHECK(reference.accepts(statistic, answers[nth].value(), ddof));
  }
}

// Every operation on one type.
class Rig {
 public:
  Rig(OnDevice& gpu, ScalarType type) : type_(type), stream_(gpu.stream.handle()) {
    std::vector<Reduction> reductions;
    reductions.reserve(kOperations.size());
    for (const Operation operation : kOperations) reductions.push_back({operation, type});
    const std::vector<std::string> cubins = reduction_cubins(gpu.backend, reductions, gpu.device.arch);
    for (const Reduction reduction : reductions)
      reducers_.emplace_back(gpu.device, reduction, cubins[reducers_.size()]);
  }

  Reducer& reducer(Operation operation) { return reducers_[static_cast<std::size_t>(operation)]; }

  std::vector<Answer> reduce(Operation operation, DeviceAddress input, std::uint64_t length, std::uint64_t ddof = 0) {
    answers_.spoil();
    reducer(operation).enqueue({input, length, answers_.address(), ddof}, stream_);
    return answers_.read();
  }

  // The elements start `offset` into a cache line and end with the allocation, so that a stray read before them spoils
  // the answer and one after them is seen by compute-sanitizer.
  void check_all(const Bytes& elements, std::size_t offset = 0, std::uint64_t ddof = 0) {
    const std::size_t size = size_of(type_);
    INFO(std::string(name_of(type_)), ", length ", elements.size() / size, ", offset ", offset);
    const DeviceMemory memory(offset * size + elements.size());
    memory.fill(0x7b, stream_);
    memory.write(offset * size, elements, stream_);
    const Reference reference(type_, elements);
    for (const Reducer& each : reducers_) {
      const Operation operation = each.reduction().operation;
      check_answers(operation, reduce(operation, memory.address() + offset * size, elements.size() / size, ddof),
                    reference, ddof);
    }
  }

  void check_all(const std::vector<Exact>& values, std::size_t offset = 0) {
    check_all(bytes_of(type_, values), offset);
  }

  // One for each kernel but the wide grid.
  std::vector<std::size_t> kinds_of_length() {
    const Geometry& geometry = reducer(Operation::sum).geometry();
    return {37, geometry.shapes[0].tile_length + 9, 3 * geometry.shapes[1].tile_length + 5};
  }

 private:
  ScalarType type_;
  StreamHandle stream_;
  std::deque<Reducer> reducers_;
  AnswerBuffer answers_{Operation::stats, stream_};
};

// Each side of a vector, a line, a warp's and a block's load, every tile, and the size at which the grid widens.
std::set<std::size_t> boundary_lengths(const Geometry& geometry, ScalarType type, unsigned multiprocessors) {
  const std::size_t vector = 16 / size_of(type);
  std::vector<std::size_t> boundaries{1, vector, 8 * vector, 32 * vector};
  for (const Geometry::Shape& shape : geometry.shapes)
    boundaries.insert(boundaries.end(), {shape.threads * vector, shape.tile_length});
  const Geometry::Shape& narrow = geometry.shape_of(ReduceKernel::narrow_grid);
  boundaries.push_back(std::size_t{5} * narrow.tile_length);
  std::set<std::size_t> lengths;
  for (const std::size_t boundary : boundaries)
    lengths.insert({boundary - 1, boundary, boundary + 1, boundary + 8 * vector - 1});
  const std::size_t widening = std::size_t{narrow.tile_length} * std::min(narrow.threads, 2 * multiprocessors);
  lengths.insert({widening, widening + 1});
  return lengths;
}

void check_boundaries(OnDevice& gpu, ScalarType type) {
  Rig rig(gpu, type);
  for (const std::size_t length :
       boundary_lengths(rig.reducer(Operation::sum).geometry(), type, gpu.device.multiprocessors)) {
    // The extremes stand at the ends, where loose elements and part-filled tiles are.
    Bytes elements = random_bytes(type, length);
    const Exact huge = is_integer(type) ? 0x7fffffffL * (type == ScalarType::i64 ? 1024 : 1) : 1000;
    if (length > 1) {
      store_scalars(type, std::vector{-huge}, elements.data());
      store_scalars(type, std::vector{huge}, &elements[elements.size() - size_of(type)]);
    }
    for (const std::size_t offset : {std::size_t{0}, std::size_t{1}, 128 / size_of(type) - 1})
      rig.check_all(elements, offset);
  }
}

TEST_CASE_FIXTURE(OnDevice,
                  "every reduction is right at every boundary and alignment" * doctest::test_suite("boundaries")) {
  for (const ScalarType type : kReducibleTypes) {
    SUBCASE(std::string(name_of(type)).c_str()) { check_boundaries(*this, type); }
  }
}

TEST_CASE_FIXTURE(OnDevice, "ties give the first index, also at the ends of the type's range") {
  for (const auto& [type, limit] : {std::pair<ScalarType, Exact>{ScalarType::f16, INFINITY},
                                    {ScalarType::f32, INFINITY},
                                    {ScalarType::f64, 0},
                                    {ScalarType::i32, 0x1p31L},
                                    {ScalarType::i64, 0x1p63L}}) {
    Rig rig(*this, type);
    for (const std::size_t length : rig.kinds_of_length()) {
      rig.check_all(std::vector<Exact>(length, -limit), 1);
      rig.check_all(std::vector<Exact>(length, limit - 1), 1);
      std::vector<Exact> values(length, 5);
      for (std::size_t index = length / 2; index < length; ++index) values[index] = index % 3 == 0 ? 4 : 6;
      rig.check_all(values, 3);
    }
  }
}

TEST_CASE_FIXTURE(OnDevice, "extremes and counts skip NaN, and sums keep it") {
  for (const ScalarType type : {ScalarType::f16, ScalarType::bf16, ScalarType::f32, ScalarType::f64}) {
    Rig rig(*this, type);
    for (const std::size_t length : rig.kinds_of_length()) {
      std::vector<Exact> values(length, NAN);
      rig.check_all(values);
      values[length - 2] = 3;
      rig.check_all(values, 1);
      std::ranges::fill(values, 2);
      values[0] = NAN;
      rig.check_all(values);
      values[0] = INFINITY;
      values[length / 2] = -HUGE_VALL;
      rig.check_all(values);
    }
  }
}

TEST_CASE_FIXTURE(OnDevice, "a sum does not overflow where single precision would") {
  for (const ScalarType type : {ScalarType::bf16, ScalarType::f32}) {
    Rig rig(*this, type);
    for (const std::size_t length : rig.kinds_of_length()) rig.check_all(std::vector<Exact>(length, 0x1p127L));
  }
}

TEST_CASE_FIXTURE(OnDevice, "a variance stays right far from zero, and with any ddof") {
  for (const auto& [type, mean] :
       {std::pair{ScalarType::f32, 1e6L}, {ScalarType::f64, 1e15L}, {ScalarType::i64, 0x1p62L}}) {
    Rig rig(*this, type);
    for (const std::size_t length : rig.kinds_of_length()) {
      std::vector<Exact> values(2 * length);
      for (std::size_t index = 0; index < values.size(); ++index) values[index] = mean + (index % 2 == 0 ? 1 : -1);
      const Bytes elements = bytes_of(type, values);
      CHECK(static_cast<double>(*Reference(type, elements).answer(Operation::var)) ==
            doctest::Approx(1).epsilon(1e-14));
      for (const std::uint64_t ddof : {std::size_t{0}, std::size_t{1}, values.size()}) rig.check_all(elements, 1, ddof);
    }
  }
}

TEST_CASE_FIXTURE(OnDevice,
                  "a host array is reduced in chunks, with indices from its start" * doctest::test_suite("chunks")) {
  for (const ScalarType type : {ScalarType::bf16, ScalarType::f64, ScalarType::i32}) {
    Reducer reducer = load({Operation::stats, type});
    HostReducer host(reducer);
    const std::size_t chunk = HostReducer::kChunkBytes / size_of(type);
    Bytes elements = random_bytes(type, 2 * chunk + 3);
    for (const std::size_t place : {chunk + 7, 2 * chunk + 1})
      store_scalars(type, std::vector{2e9L}, &elements[place * size_of(type)]);
    for (const std::size_t length : {2 * chunk + 3, chunk, std::size_t{1}, std::size_t{0}}) {
      const auto part = std::span(elements).first(length * size_of(type));
      check_answers(Operation::stats, host.reduce(part, 1), Reference(type, part), 1);
    }
  }
}

TEST_CASE_FIXTURE(OnDevice,
                  "many streams share a reducer, and all get the same bits" * doctest::test_suite("streams")) {
  const CheckedInput input(ScalarType::f32, 3'000'001, 1, random_elements(ScalarType::f32), stream.handle());
  Reducer reducer = load({Operation::stats, ScalarType::f32});
  std::vector<std::vector<Answer>> results(2 * Reducer::kScratchParts);
  parallel_for(results.size(), 2 * Reducer::kScratchParts, [&](std::size_t index) {
    const Context on_this_thread(device);
    const Stream own;
    const AnswerBuffer answers(Operation::stats, own.handle());
    for (int run = 0; run < 10; ++run)
      reducer.enqueue({input.address(), input.length(), answers.address()}, own.handle());
    results[index] = answers.read();
  });
  check_answers(Operation::stats, results.front(), input.reference());
  CHECK(std::ranges::count(results, results.front()) == results.size());
}

TEST_CASE_FIXTURE(OnDevice, "streams that come and go take no more memory" * doctest::test_suite("streams")) {
  const CheckedInput input(ScalarType::f32, 100'001, 0, random_elements(ScalarType::f32), stream.handle());
  Reducer reducer = load({});
  const auto reduce_on_a_new_stream = [&] {
    const Stream own;
    const AnswerBuffer answers(Operation::sum, own.handle());
    reducer.enqueue({input.address(), input.length(), answers.address()}, own.handle());
    check_answers(Operation::sum, answers.read(), input.reference());
  };
  reduce_on_a_new_stream();
  const std::uint64_t free_at_first = free_device_bytes();
  for (std::size_t count = 0; count < 3 * Reducer::kScratchParts; ++count) reduce_on_a_new_stream();
  CHECK(free_device_bytes() >= free_at_first);
}

// A call that waited for the device would hold the gate shut until it gave way.
TEST_CASE_FIXTURE(OnDevice, "not even the first call waits for the device" * doctest::test_suite("timer")) {
  const DeviceMemory input(64 * kMebibyte);
  const AnswerBuffer answers(Operation::sum, stream.handle());
  const LaunchGate gate(stream.handle());
  for (const bool has_own_scratch : {true, false}) {
    Reducer reducer = load({});
    for (std::size_t other = 0; !has_own_scratch && other < Reducer::kScratchParts; ++other) {
      const Stream taker;
      reducer.enqueue({input.address(), 1 << 20, answers.address()}, taker.handle());
      synchronize(taker.handle());
    }
    CHECK(gate.run([&] {
      for (const std::uint64_t length : {1 << 10, 1 << 14, 1 << 18, 1 << 24})
        reducer.enqueue({input.address(), length, answers.address()}, stream.handle());
    }));
  }
}

// Where a float total would stop growing, and a 32-bit index would wrap.
TEST_CASE_FIXTURE(OnDevice, "more than 2^32 elements" * doctest::test_suite("large")) {
  constexpr std::uint64_t length = (std::uint64_t{5} << 30) + 3;
  constexpr std::uint64_t place = length - 100'000;
  const DeviceMemory memory(length * 2);
  memory.fill(0x3c, stream.handle());
  memory.write(place * 2, bytes_of(ScalarType::f16, {9}), stream.handle());
  const double each = 1 + 0x3c / 1024.0;

  Rig rig(*this, ScalarType::f16);
  const auto answer = [&](Operation operation) {
    return static_cast<double>(*rig.reduce(operation, memory.address(), length).front().value());
  };
  CHECK(answer(Operation::sum) == each * (length - 1) + 9);
  CHECK(answer(Operation::stats) == each * (length - 1) + 9);
  CHECK(answer(Operation::argmax) == place);
  CHECK(answer(Operation::count) == length);
  CHECK(answer(Operation::var) * length == doctest::Approx((9 - each) * (9 - each)).epsilon(1e-9));
}

}  // namespace
}  // namespace gpukern
