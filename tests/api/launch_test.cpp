#include <doctest/doctest.h>
#include <gpukern/launch.hpp>

using namespace gpukern;

TEST_CASE("the launch calculator from C++") {
  const std::vector triangle{dependent_dimension(0, 100), dimension(9, -1, -1)};
  const gpukern_launch launch = dense_launch(GPUKERN_MAPPING_LINEAR3D, triangle, {1, 0}, {.block = {50, 2}});
  CHECK(std::vector(launch.grid, launch.grid + 3) == std::vector{2U, 5U, 1U});
  CHECK(launch.exact == 0);
  CHECK(sparse_launch(GPUKERN_MAPPING_BLOCKWISE4D, 1024, {.no_range_check = 1}).block[0] == 1024);

  CHECK_THROWS_WITH_AS(sparse_launch(GPUKERN_MAPPING_BLOCKWISE4D, 1025), doctest::Contains("the list has"), Error);
  CHECK_THROWS_WITH_AS(dense_launch(GPUKERN_MAPPING_LINEAR3D, triangle, {0}), doctest::Contains("loop order"), Error);
}
