#include "expr/scalar.h"

#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <set>

#include "gpu/bench/host_array.h"

namespace gpukern {
namespace {

std::uint16_t bits_of(ScalarType type, Exact value) {
  std::uint16_t bits = 0;
  store_scalars(type, {&value, 1}, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

TEST_CASE("16-bit floats have their known bits, and round to even") {
  CHECK(bits_of(ScalarType::f16, 1) == 0x3c00);
  CHECK(bits_of(ScalarType::f16, -65504) == 0xfbff);
  CHECK(bits_of(ScalarType::f16, 65520) == 0x7c00);
  CHECK(bits_of(ScalarType::f16, 0x1p-24) == 1);
  CHECK(bits_of(ScalarType::f16, 2049) == bits_of(ScalarType::f16, 2048));
  CHECK(bits_of(ScalarType::f16, 2051) == bits_of(ScalarType::f16, 2052));
  CHECK(bits_of(ScalarType::bf16, -2) == 0xc000);
  CHECK(bits_of(ScalarType::bf16, INFINITY) == 0x7f80);
}

TEST_CASE("every 16-bit float survives loading and storing") {
  for (const auto& [type, nans] : {std::pair{ScalarType::f16, 2046}, {ScalarType::bf16, 254}}) {
    int changed = 0;
    int found_nans = 0;
    for (unsigned pattern = 0; pattern <= 0xffff; ++pattern) {
      const auto bits = static_cast<std::uint16_t>(pattern);
      Exact value = 0;
      load_scalars(type, reinterpret_cast<const std::byte*>(&bits), {&value, 1});
      found_nans += std::isnan(value) ? 1 : 0;
      changed += !std::isnan(value) && bits_of(type, value) != bits ? 1 : 0;
    }
    CHECK(changed == 0);
    CHECK(found_nans == nans);
  }
}

TEST_CASE("a type is known by its short name and its C names") {
  CHECK(parse_scalar_type(" F32 ") == ScalarType::f32);
  CHECK(parse_scalar_type("__nv_bfloat16") == ScalarType::bf16);
  CHECK(parse_scalar_type("unsigned  long long") == ScalarType::u64);
  CHECK(parse_scalar_type("uint8_t") == ScalarType::u8);
  CHECK_FALSE(parse_scalar_type("float4"));
  CHECK_FALSE(parse_scalar_type(""));
}

TEST_CASE("an output is judged by its tolerance, and NaN is never close to a number") {
  const auto array = [](const std::vector<Exact>& values) {
    return make_array({Contents::Kind::list, values}, ScalarType::f32, values.size(), 0);
  };
  Argument out{.name = "out", .tolerance = {.relative = 0.01, .follows_array = true}};
  CHECK_FALSE(find_mismatch(out, array({0.25, 100.5}), array({0, 100})));
  CHECK(find_mismatch(out, array({0, 102, 103}), array({0, 100, 100})) ==
        "out[1] is 102, not 100 (wrong: 2 of 3 elements)");
  CHECK(find_mismatch(out, array({0}), array({1e-20})));
  CHECK(find_mismatch(out, array({NAN}), array({1})));
  CHECK(find_mismatch(out, array({1, 1}), array({INFINITY, 1})));
  out.tolerance.follows_array = false;
  CHECK(find_mismatch(out, array({0.25, 100}), array({0, 100})));
}

TEST_CASE("random contents fill their range, and differ by seed") {
  const Contents dice{Contents::Kind::random, {-3, 3}};
  const Bytes rolls = make_array(dice, ScalarType::i8, 1000, 1);
  std::set<int> faces;
  for (const std::byte roll : rolls) faces.insert(static_cast<std::int8_t>(roll));
  CHECK(faces == std::set{-3, -2, -1, 0, 1, 2});
  CHECK(rolls == make_array(dice, ScalarType::i8, 1000, 1));
  CHECK(rolls != make_array(dice, ScalarType::i8, 1000, 2));
}

}  // namespace
}  // namespace gpukern
