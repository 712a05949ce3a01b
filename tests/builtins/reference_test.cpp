#include "builtins/reduce/reference.h"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <vector>

namespace gpukern {
namespace {

Reference reference_of(const std::vector<Exact>& values, ScalarType type = ScalarType::f32) {
  std::vector<std::byte> bytes(values.size() * size_of(type));
  store_scalars(type, values, bytes.data());
  return Reference(type, bytes);
}

TEST_CASE("a sum is judged against the sum of magnitudes") {
  const Reference reference = reference_of({1e6, 1, -1e6});
  CHECK(reference.answer(Operation::sum) == 1);
  CHECK(reference.accepts(Operation::sum, 2.9));
  CHECK_FALSE(reference.accepts(Operation::sum, 3.1));
  CHECK_FALSE(reference.accepts(Operation::sum, NAN));
  CHECK_FALSE(reference.accepts(Operation::sum, std::nullopt));
  CHECK_FALSE(reference_of({1e6, 1, -1e6}, ScalarType::f64).accepts(Operation::sum, 1.001));
  CHECK_FALSE(reference_of({1, INFINITY}).accepts(Operation::sum, 1));
}

TEST_CASE("an overflow of doubles is allowed, and told apart, only where the elements can cause one") {
  const Reference huge = reference_of({1e308, 1e308, -HUGE_VALL}, ScalarType::f64);
  CHECK(huge.accepts(Operation::sum, NAN));
  CHECK(huge.overflowed_to(Operation::mean, NAN));
  CHECK(huge.accepts(Operation::sum, -HUGE_VALL));
  CHECK_FALSE(huge.overflowed_to(Operation::sum, -HUGE_VALL));
  CHECK_FALSE(huge.accepts(Operation::sum, HUGE_VALL));
  CHECK_FALSE(huge.accepts(Operation::min, NAN));
  CHECK_FALSE(reference_of({1, -HUGE_VALL}, ScalarType::f64).accepts(Operation::sum, NAN));
  CHECK(reference_of({1e200, -1e200}, ScalarType::f64).overflowed_to(Operation::std, HUGE_VALL));
  CHECK_FALSE(reference_of({1e100, -1e100}, ScalarType::f64).accepts(Operation::std, HUGE_VALL));
}

TEST_CASE("an extreme must be exact, and its index the first") {
  const Reference reference = reference_of({2, 1, 3, 1, 3});
  CHECK(reference.accepts(Operation::min, 1));
  CHECK_FALSE(reference.accepts(Operation::max, std::nextafter(3.0, 4.0)));
  CHECK(reference.answer(Operation::argmin) == 1);
  CHECK(reference.answer(Operation::argmax) == 2);
}

TEST_CASE("extremes and counts skip NaN, and a sum keeps it") {
  Reference reference = reference_of({NAN});
  CHECK(reference.accepts(Operation::min, NAN));
  CHECK_FALSE(reference.answer(Operation::argmin));
  reference.append(reference_of({NAN, 2, NAN, 5}));
  reference.append(reference_of({-1, 5}));
  CHECK(reference.answer(Operation::min) == -1);
  CHECK(reference.answer(Operation::argmin) == 5);
  CHECK(reference.answer(Operation::argmax) == 4);
  CHECK(reference.answer(Operation::count) == 4);
  CHECK(reference.accepts(Operation::sum, NAN));
  CHECK_FALSE(reference.accepts(Operation::sum, 11));
}

TEST_CASE("nothing has a sum and a count of 0, and no other value") {
  const Reference reference = reference_of({});
  CHECK(reference.answer(Operation::sum) == 0);
  CHECK(reference.answer(Operation::count) == 0);
  for (const Operation operation : {Operation::min, Operation::mean, Operation::std, Operation::argmax}) {
    CHECK(reference.accepts(operation, std::nullopt));
    CHECK_FALSE(reference.accepts(operation, 0));
  }
}

TEST_CASE("consecutive integers near 2^62 have their textbook variance, and a sum that wraps") {
  std::vector<Exact> values(4000);
  std::iota(values.begin(), values.end(), 0x1p62L);
  const Reference reference = reference_of(values, ScalarType::i64);
  CHECK(reference.accepts(Operation::var, (4000.0 * 4000 - 1) / 12));
  CHECK(reference.accepts(Operation::var, 4000.0 * 4001 / 12, 1));
  CHECK_FALSE(reference.accepts(Operation::var, 4000.0 * 4000 / 12));
  CHECK(reference.answer(Operation::sum) == 3999 * 2000);
}

}  // namespace
}  // namespace gpukern
