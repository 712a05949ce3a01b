// The launch calculator: the grid and block that cover a space of <gpukern/iteration.cuh>. See docs/iteration.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gpukern {

enum class ThreadMapping { linear3d, blockwise4d };

inline constexpr std::array kThreadMappings{ThreadMapping::linear3d, ThreadMapping::blockwise4d};

// The type's name in the header, such as "Linear3D", in any case. Throws an input error for any other.
ThreadMapping parse_mapping(std::string_view name);

// Throws an input error, which names both, unless the mapping can serve that many dimensions.
void check_rank(ThreadMapping mapping, std::size_t rank);

struct SpaceDimension {
  std::int64_t start = 0;
  std::int64_t stop = 0;
  std::int64_t step = 1;
  bool is_dependent = false;  // On an outer index. The bounds are then those of its longest run.
};

using Extent3 = std::array<unsigned, 3>;

struct IterationSpace {
  ThreadMapping mapping = ThreadMapping::linear3d;
  std::vector<SpaceDimension> dimensions;  // For a sparse space, one: the entries of its list.
  bool is_sparse = false;
  std::vector<std::size_t> order;  // The dimensions from the outermost loop to the fastest; empty for 0, 1, 2 and on.
  std::optional<Extent3> block;    // Nothing to have one chosen.
  bool has_range_check = true;
};

// These defaults are the limits of every architecture from 70 to 121.
struct LaunchLimits {
  unsigned threads_per_block = 1024;
  Extent3 block{1024, 1024, 64};
  Extent3 grid{0x7fffffff, 65535, 65535};
};

struct LaunchGeometry {
  Extent3 grid{1, 1, 1};
  Extent3 block{1, 1, 1};
  bool is_exact = false;  // Every thread has a point.
  bool is_empty = false;  // None has. There is one block all the same, since CUDA refuses an empty grid.
};

// A launch that gives each point to one thread. Throws an input error if the limits allow none, or if the space has no
// range check and the launch is not exact.
LaunchGeometry calculate_launch(const IterationSpace& space, const LaunchLimits& limits = {});

}  // namespace gpukern
