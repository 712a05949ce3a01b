#include <gpukern/linalg.hpp>

#include <algorithm>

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

// Each buffer is an allocation of its exact size, for compute-sanitizer's sake.
TEST_CASE_FIXTURE(Sandbox, "products of ones count the depth" * doctest::test_suite("gpu")) {
  const Cache cache(settings);
  call_driver("cuCtxPushCurrent_v2", cache.load(request_for(kernel("0")), 0).context());
  const auto check = [&]<typename Element>(gpukern_type type, Element one, Element depth_as_element,
                                           std::uint64_t columns) {
    constexpr std::uint64_t rows = 131;
    constexpr std::uint64_t depth = 328;
    const auto ones = [&](std::uint64_t length) {
      Element* memory = nullptr;
      call_driver("cuMemAllocManaged", &memory, length * sizeof(Element), 1);
      std::fill_n(memory, length, one);
      return memory;
    };
    Element* const c = ones(rows * columns);
    Product::matmul(cache, type, {rows, depth}, {depth, columns}, {rows, columns})
        .enqueue(ones(rows * depth), ones(depth * columns), c, nullptr);
    call_driver("cuCtxSynchronize");
    CHECK(std::count(c, c + rows * columns, depth_as_element) == rows * columns);
  };
  for (const std::uint64_t columns : {264, 67}) {
    check(GPUKERN_TYPE_F16, std::uint16_t{0x3c00}, std::uint16_t{0x5d20}, columns);
    check(GPUKERN_TYPE_F32, 1.0F, 328.0F, columns);
    check(GPUKERN_TYPE_F64, 1.0, 328.0, columns);
  }
  CUctx_st* popped = nullptr;
  call_driver("cuCtxPopCurrent_v2", &popped);
}
