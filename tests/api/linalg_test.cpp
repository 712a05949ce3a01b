#include <gpukern/linalg.hpp>
#include <gpukern/reduce.hpp>

#include <algorithm>
#include <array>

#include "driver.h"
#include "sandbox.h"

using namespace gpukern;

TEST_CASE_FIXTURE(Sandbox, "shapes that do not agree are refused before a GPU is needed") {
  const Cache cache(settings);
  const auto matmul = [&](const std::string& phrase, const Layout& a, const Layout& b, const Layout& c) {
    check_fails(GPUKERN_ERROR_INPUT, phrase, [&] { Product::matmul(cache, GPUKERN_TYPE_F32, a, b, c); });
  };
  matmul("k is 3 in a (2x3), but 4 in b (4x5)", {2, 3}, {4, 5}, {2, 5});
  matmul("gives 2x5, but c is 5x2", {2, 3}, {3, 5}, {5, 2});
  matmul("a is 2x3x1, but mk,kn->mn gives it 2 axes", {2, 3, 1}, {3, 5}, {2, 5});
  matmul("the rows of b are not contiguous", {2, 3}, Layout({3, 5}, {1, 3}), {2, 5});
  matmul("overlap", {2, 3}, {3, 5}, Layout({2, 5}, {4, 1}));
  matmul("negative", Layout({2, 3}, {static_cast<std::uint64_t>(-3), 1}), {3, 5}, {2, 5});
  check_fails(GPUKERN_ERROR_INPUT, "no product of i32",
              [&] { Product::contraction(cache, GPUKERN_TYPE_I32, "k,k->", {2}, {2}, {}); });

  const Request other = Request::from_manifest("builtin:reduce", "reduce");
  check_fails(GPUKERN_ERROR_INPUT, "not for contract",
              [&] { Product::contraction(cache, GPUKERN_TYPE_F32, "k,k->", {2}, {2}, {}, 0, &other); });
}

TEST_CASE_FIXTURE(Sandbox, "a reduction along an axis is checked before a GPU is needed") {
  const Cache cache(settings);
  const auto refuses = [&](const std::string& phrase, gpukern_operation operation, const Layout& matrix, int axis,
                           gpukern_type answers = GPUKERN_TYPE_F32) {
    check_fails(GPUKERN_ERROR_INPUT, phrase,
                [&] { AxisReducer(cache, operation, GPUKERN_TYPE_F32, matrix, axis, answers); });
  };
  refuses("no stats along an axis", GPUKERN_REDUCE_STATS, {2, 3}, 0);
  refuses("2x3x4, which is no matrix", GPUKERN_REDUCE_SUM, {2, 3, 4}, 0);
  refuses("the argmin of f32 cannot be written as f32", GPUKERN_REDUCE_ARGMIN, {2, 3}, 0);
  refuses("the sum of f32 cannot be written as i64", GPUKERN_REDUCE_SUM, {2, 3}, 0, GPUKERN_TYPE_I64);
  refuses("no axis -1", GPUKERN_REDUCE_SUM, {2, 3}, -1);
  refuses("an empty axis has no min", GPUKERN_REDUCE_MIN, {2, 0}, 1);
  refuses("neither the rows nor the columns", GPUKERN_REDUCE_SUM, Layout({2, 3}, {6, 2}), 1);
}

// Each buffer is an allocation of its exact size, for compute-sanitizer's sake.
TEST_CASE_FIXTURE(Sandbox, "products of ones count the depth" * doctest::test_suite("gpu")) {
  const Cache cache(settings);
  call_driver("cuCtxPushCurrent_v2", cache.load(request_for(kernel("0")), 0).context());
  const auto check = [&]<typename Element>(gpukern_type type, Element one, Element depth_as_element, std::uint64_t rows,
                                           std::uint64_t columns, std::uint64_t padding) {
    constexpr std::uint64_t depth = 1280;
    const auto ones = [&](std::uint64_t lines, std::uint64_t length) {
      const std::uint64_t all = lines * (length + padding) - padding;
      Element* memory = nullptr;
      call_driver("cuMemAllocManaged", &memory, all * sizeof(Element), 1);
      std::fill_n(memory, all, one);
      return memory;
    };
    Element* const c = ones(1, rows * columns);
    Product::matmul(cache, type, Layout({rows, depth}, {depth + padding, 1}),
                    Layout({depth, columns}, {columns + padding, 1}), {rows, columns})
        .enqueue(ones(rows, depth), ones(depth, columns), c, nullptr);
    call_driver("cuCtxSynchronize");
    CHECK(std::count(c, c + rows * columns, depth_as_element) == rows * columns);
  };
  for (const auto& [rows, columns, padding] :
       {std::array<std::uint64_t, 3>{131, 264, 0}, {131, 67, 1}, {1, 264, 0}, {131, 1, 0}, {3, 67, 1}}) {
    check(GPUKERN_TYPE_F16, std::uint16_t{0x3c00}, std::uint16_t{0x6500}, rows, columns, padding);
    check(GPUKERN_TYPE_BF16, std::uint16_t{0x3f80}, std::uint16_t{0x44a0}, rows, columns, padding);
    check(GPUKERN_TYPE_F32, 1.0F, 1280.0F, rows, columns, padding);
    check(GPUKERN_TYPE_F64, 1.0, 1280.0, rows, columns, padding);
  }
  CUctx_st* popped = nullptr;
  call_driver("cuCtxPopCurrent_v2", &popped);
}
