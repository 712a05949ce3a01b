#include "builtins/reduce/launch_plan.h"

#include <doctest/doctest.h>

#include <initializer_list>

namespace gpukern {
namespace {

constexpr Geometry kGeometry{{{{256, 4096}, {512, 16384}, {256, 4096}, {512, 8192}}}, 2, 16, 1, 16};

TEST_CASE("a block gets no more than its tile, and workers never outnumber their slots") {
  for (const unsigned multiprocessors : {1, 8, 132}) {
    LaunchPlan plan{};
    for (std::uint64_t length = 0; length < std::uint64_t{1} << 62; length += 1 + length / 3) {
      plan = plan_launch(kGeometry, length, multiprocessors);
      CHECK((plan.kernel >= ReduceKernel::narrow_grid || length <= kGeometry.shape_of(plan.kernel).tile_length));
      CHECK(plan.workers >= 1);
      CHECK(plan.workers <= kGeometry.most_workers(multiprocessors));
    }
    CHECK(plan.workers == kGeometry.most_workers(multiprocessors));
  }
}

TEST_CASE("a small input is spread over narrow blocks, and a chunk always gets a grid") {
  CHECK(plan_launch(kGeometry, 16384, 132).kernel == ReduceKernel::wide_block);
  CHECK(plan_launch(kGeometry, 16385, 132).workers == 5);
  CHECK(plan_launch(kGeometry, 1 << 20, 132).kernel == ReduceKernel::narrow_grid);
  CHECK(plan_launch(kGeometry, 1 << 20, 20).kernel == ReduceKernel::wide_grid);
  CHECK(plan_grid(kGeometry, 0, 132).workers == 1);
}

TEST_CASE("workers that are costly to merge come in whole waves, with many tiles each") {
  Geometry costly = kGeometry;
  costly.tiles_per_worker = 16;
  CHECK(plan_launch(kGeometry, 1 << 24, 132).workers == 2048);
  CHECK(plan_launch(costly, 1 << 24, 132).workers == 264);
  CHECK(plan_launch(costly, 1 << 26, 132).workers == 528);
}

}  // namespace
}  // namespace gpukern
