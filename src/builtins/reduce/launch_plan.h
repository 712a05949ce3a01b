// How a reduction is spread over a device.
#pragma once

#include <array>
#include <cstdint>

namespace gpukern {

// The kernels of kernels/reduce/reduce.cu. Only a worker of the wide grid can take more than one tile.
enum class ReduceKernel { narrow_block, wide_block, narrow_grid, wide_grid };

// What a compiled variant says of itself.
struct Geometry {
  struct Shape {
    std::uint32_t threads;
    std::uint32_t tile_length;  // The elements that a block reads at once.
  };

  std::array<Shape, 4> shapes;    // By ReduceKernel.
  std::uint32_t resident_blocks;  // Of the wide grid, on one multiprocessor. A wave fills them all.
  std::uint32_t most_waves;
  std::uint32_t tiles_per_worker;  // What a wave's workers take before there is another wave.
  std::uint32_t slot_bytes;        // The scratch memory for each worker. It also holds a whole state.

  const Shape& shape_of(ReduceKernel kernel) const { return shapes.at(static_cast<std::size_t>(kernel)); }
  unsigned most_workers(unsigned multiprocessors) const { return most_waves * resident_blocks * multiprocessors; }
};

struct LaunchPlan {
  ReduceKernel kernel;
  unsigned workers;  // The blocks that read the input; a grid has one more, which collects.
};

// The best kernel for a whole input, and the best of the two for grids, which alone can take a chunk of one.
LaunchPlan plan_launch(const Geometry& geometry, std::uint64_t length, unsigned multiprocessors);
LaunchPlan plan_grid(const Geometry& geometry, std::uint64_t length, unsigned multiprocessors);

}  // namespace gpukern
