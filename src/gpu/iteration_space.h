// The launch calculator works out the grid and block that cover an iteration space of <gpukern/iteration.cuh>. See
// docs/iteration.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace gpukern {

// How the points of a space are given to threads. Each is a type in <gpukern/iteration.cuh>.
enum class ThreadMapping { linear3d, blockwise4d };

inline constexpr std::array kThreadMappings{ThreadMapping::linear3d, ThreadMapping::blockwise4d};

// Returns the mapping whose type has this name, such as "Linear3D", ignoring case. Throws an input error if none has.
ThreadMapping parse_mapping(std::string_view name);

// Throws an input error unless the mapping can serve `rank` dimensions. The error names the mapping and the rank.
void check_rank(ThreadMapping mapping, std::size_t rank);

struct SpaceDimension {
  std::int64_t start = 0;
  std::int64_t stop = 0;
  std::int64_t step = 1;
  // A dependent dimension has bounds that vary with an outer index. Those above are then the bounds of its longest run.
  bool is_dependent = false;
};

using Extent3 = std::array<unsigned, 3>;

struct IterationSpace {
  ThreadMapping mapping = ThreadMapping::linear3d;
  std::vector<SpaceDimension> dimensions;  // A sparse space has one, which runs over the entries of its list.
  bool is_sparse = false;
  std::vector<std::size_t> order;  // It runs from the outermost loop to the fastest. Empty means 0, 1, 2 and so on.
  std::optional<Extent3> block;    // If this is not set, the calculator chooses a block.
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
  bool is_empty = false;  // No thread has a point. There is still one block, since CUDA refuses an empty grid.
};

// Returns a launch that gives each point to one thread. Throws an input error if the limits allow none, or if the space
// has no range check and the launch is not exact.
LaunchGeometry calculate_launch(const IterationSpace& space, const LaunchLimits& limits = {});

}  // namespace gpukern
