#include "builtins/reduce/launch_plan.h"

#include <algorithm>

namespace gpukern {

LaunchPlan plan_launch(const Geometry& geometry, std::uint64_t length, unsigned multiprocessors) {
  for (const ReduceKernel kernel : {ReduceKernel::narrow_block, ReduceKernel::wide_block}) {
    if (length <= geometry.shape_of(kernel).tile_length) return {kernel, 1};
  }
  return plan_grid(geometry, length, multiprocessors);
}

LaunchPlan plan_grid(const Geometry& geometry, std::uint64_t length, unsigned multiprocessors) {
  const auto tiles_of = [&](ReduceKernel kernel) {
    return (std::max<std::uint64_t>(length, 1) - 1) / geometry.shape_of(kernel).tile_length + 1;
  };
  // Narrow blocks are best while all run at once, and each thread of the collector waits for one at most.
  const std::uint64_t narrow_tiles = tiles_of(ReduceKernel::narrow_grid);
  if (narrow_tiles <= std::min(geometry.shape_of(ReduceKernel::narrow_grid).threads, 2 * multiprocessors)) {
    return {ReduceKernel::narrow_grid, static_cast<unsigned>(narrow_tiles)};
  }
  const std::uint64_t tiles = tiles_of(ReduceKernel::wide_grid);
  const std::uint64_t wave = std::uint64_t{geometry.resident_blocks} * multiprocessors;
  const std::uint64_t waves =
      std::min<std::uint64_t>((tiles - 1) / (wave * geometry.tiles_per_worker) + 1, geometry.most_waves);
  return {ReduceKernel::wide_grid, static_cast<unsigned>(std::min(tiles, waves * wave))};
}

}  // namespace gpukern
