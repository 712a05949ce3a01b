#include "gpu/iteration_space.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/strings.h"

namespace gpukern {
namespace {

constexpr unsigned kWarp = 32;
constexpr unsigned kUsualThreads = 256;
constexpr unsigned kUsualRow = 128;  // Leaves a block two rows, which share what they read.
constexpr std::string_view kAxes = "xyz";

std::string_view name_of(ThreadMapping mapping) {
  return mapping == ThreadMapping::linear3d ? "Linear3D" : "Blockwise4D";
}

std::uint64_t divide_up(std::uint64_t count, std::uint64_t by) { return count / by + (count % by != 0 ? 1 : 0); }

std::uint64_t threads_in(const Extent3& block) { return std::uint64_t{block[0]} * block[1] * block[2]; }

std::string text_of(const Extent3& extent) { return fmt::format("{} x {} x {}", extent[0], extent[1], extent[2]); }

// One loop, as the mapping sees it.
struct SpaceLoop {
  std::string name;
  std::uint64_t length = 1;
  bool is_dependent = false;

  std::string described() const { return fmt::format("{} has {}", name, counted(length, "point")); }
};

SpaceLoop loop_over(const SpaceDimension& dimension, const std::string& name) {
  const auto [start, stop, step, is_dependent] = dimension;
  if (step == 0) throw Error(ErrorKind::input, name + " has a step of 0", "make it positive or negative");
  // Unsigned, since the distance between two indices can take all 64 bits.
  const auto distance = [](std::int64_t low, std::int64_t high) {
    return low < high ? static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low) : 0;
  };
  const std::uint64_t length = step > 0 ? divide_up(distance(start, stop), distance(0, step))
                                        : divide_up(distance(stop, start), distance(step, 0));
  return {name, length, is_dependent};
}

// Returns the loops with the fastest first.
std::vector<SpaceLoop> loops_of(const IterationSpace& space) {
  const std::size_t rank = space.dimensions.size();
  check_rank(space.mapping, rank);
  std::vector<std::size_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (!space.order.empty()) {
    if (!std::ranges::is_permutation(space.order, order)) {
      throw Error(ErrorKind::input, "the loop order does not name each dimension once",
                  fmt::format("list 0 to {} from the outermost loop to the fastest", rank - 1));
    }
    order = space.order;
  }
  std::vector<SpaceLoop> loops;
  for (const std::size_t number : order) {
    const std::string name = space.is_sparse ? "the list" : fmt::format("dimension {}", number);
    loops.insert(loops.begin(), loop_over(space.dimensions[number], name));
  }
  if (loops.back().is_dependent) {
    throw Error(ErrorKind::input, loops.back().name + " is dependent, but it is the outermost loop",
                "put the dimension that it depends on before it in the loop order");
  }
  return loops;
}

// `axes` is the number of axes in which the mapping tells a block's threads apart.
void check_block(const Extent3& block, std::size_t axes, ThreadMapping mapping, const LaunchLimits& limits) {
  const auto refuse = [&](const std::string& cause, const std::string& fix) {
    throw Error(ErrorKind::input, fmt::format("a block of {} {}", text_of(block), cause), fix);
  };
  for (std::size_t axis = 0; axis < block.size(); ++axis) {
    if (block[axis] == 0 || block[axis] > limits.block[axis]) {
      refuse("cannot be launched", fmt::format("give it 1 to {} threads in {}", limits.block[axis], kAxes[axis]));
    }
    if (axis >= axes && block[axis] > 1) {
      refuse(fmt::format("would visit each point more than once, since {} does not use threadIdx.{} for this space",
                         name_of(mapping), kAxes[axis]),
             fmt::format("give it 1 thread in {}", kAxes[axis]));
    }
  }
  if (threads_in(block) > limits.threads_per_block) {
    refuse("cannot be launched", fmt::format("give it at most {} threads", limits.threads_per_block));
  }
}

// Returns the smallest block with which the grid fits, grown to the usual size.
Extent3 choose_linear_block(const std::vector<SpaceLoop>& loops, const LaunchLimits& limits) {
  Extent3 block{1, 1, 1};
  const auto widen = [&](std::size_t axis, std::uint64_t wanted, std::uint64_t threads) {
    if (axis >= loops.size()) return;
    const std::uint64_t room = threads / (threads_in(block) / block[axis]);
    const std::uint64_t width = std::min({wanted, room, loops[axis].length, std::uint64_t{limits.block[axis]}});
    block[axis] = std::max(block[axis], static_cast<unsigned>(width));
  };
  for (std::size_t axis = 0; axis < loops.size(); ++axis) {
    widen(axis, divide_up(loops[axis].length, limits.grid[axis]), limits.threads_per_block);
  }
  const unsigned threads = std::min(kUsualThreads, limits.threads_per_block);
  widen(0, kUsualRow, threads);
  for (const std::size_t axis : {1, 2, 0}) widen(axis, threads, threads);
  return block;
}

// Returns the widest block of up to the usual size that divides every loop, or nothing if all such blocks are smaller
// than a warp. Neighbours in x read neighbouring memory, so x counts first.
std::optional<Extent3> choose_exact_block(const std::vector<SpaceLoop>& loops, const LaunchLimits& limits) {
  std::vector<Extent3> blocks{{1, 1, 1}};
  for (std::size_t axis = 0; axis < loops.size(); ++axis) {
    for (const Extent3& narrow : std::exchange(blocks, {})) {
      const auto room = std::min<std::uint64_t>(std::min(kUsualThreads, limits.threads_per_block) / threads_in(narrow),
                                                limits.block[axis]);
      for (unsigned width = 1; width <= room; ++width) {
        if (loops[axis].length % width != 0 || loops[axis].length / width > limits.grid[axis]) continue;
        blocks.emplace_back(narrow)[axis] = width;
      }
    }
  }
  std::erase_if(blocks, [](const Extent3& block) { return threads_in(block) < kWarp; });
  return blocks.empty() ? std::nullopt : std::optional(std::ranges::max(blocks));
}

unsigned count_blocks(const SpaceLoop& loop, unsigned threads, std::size_t axis, const LaunchLimits& limits) {
  const std::uint64_t blocks = divide_up(loop.length, threads);
  if (blocks <= limits.grid[axis]) return static_cast<unsigned>(blocks);
  throw Error(ErrorKind::input,
              fmt::format("{}, which need {} blocks in {}, but a grid can have only {}", loop.described(), blocks,
                          kAxes[axis], limits.grid[axis]),
              "choose another loop order, block or mapping, or split the space");
}

void cover_linearly(const std::vector<SpaceLoop>& loops, LaunchGeometry& launch, const LaunchLimits& limits) {
  for (std::size_t axis = 0; axis < loops.size(); ++axis) {
    launch.grid[axis] = count_blocks(loops[axis], launch.block[axis], axis, limits);
  }
}

void cover_blockwise(const std::vector<SpaceLoop>& loops, LaunchGeometry& launch, const LaunchLimits& limits) {
  if (loops[0].length > launch.block[0]) {
    const bool could_fit = loops[0].length <= std::min(limits.threads_per_block, limits.block[0]);
    throw Error(ErrorKind::input,
                fmt::format("{}, but Blockwise4D must fit them in one block, of {}", loops[0].described(),
                            counted(launch.block[0], "thread")),
                could_fit ? "widen the block" : "use Linear3D");
  }
  for (std::size_t axis = 0; axis + 1 < loops.size(); ++axis) {
    launch.grid[axis] = count_blocks(loops[axis + 1], 1, axis, limits);
  }
}

// Returns why some thread has no point, or nothing if all have one. `axes` is as for check_block().
std::optional<std::string> find_idle_threads(const std::vector<SpaceLoop>& loops, const LaunchGeometry& launch,
                                             std::size_t axes) {
  if (launch.is_empty) return "the space is empty";
  for (std::size_t level = 0; level < loops.size(); ++level) {
    const SpaceLoop& loop = loops[level];
    if (loop.is_dependent) return loop.name + " depends on an outer index";
    if (level < axes && loop.length % launch.block[level] != 0) {
      return fmt::format("{}, which is no multiple of the block's {} threads in {}", loop.described(),
                         launch.block[level], kAxes[level]);
    }
  }
  return std::nullopt;
}

}  // namespace

ThreadMapping parse_mapping(std::string_view name) {
  for (const ThreadMapping mapping : kThreadMappings) {
    if (lower_case(name) == lower_case(name_of(mapping))) return mapping;
  }
  throw Error(ErrorKind::input, fmt::format("unknown mapping '{}'", name),
              R"(choose Linear3D or Blockwise4D; for a mapping of your own, give "grid" and "block")");
}

void check_rank(ThreadMapping mapping, std::size_t rank) {
  const std::size_t highest = mapping == ThreadMapping::linear3d ? 3 : 4;
  if (rank > 0 && rank <= highest) return;
  throw Error(ErrorKind::input, fmt::format("{} cannot map a space of rank {}", name_of(mapping), rank),
              fmt::format("give it 1 to {} dimensions{}", highest, rank == 4 ? ", or use Blockwise4D" : ""));
}

LaunchGeometry calculate_launch(const IterationSpace& space, const LaunchLimits& limits) {
  if (limits.threads_per_block == 0 || std::ranges::min(limits.block) == 0 || std::ranges::min(limits.grid) == 0) {
    throw Error(ErrorKind::input, "one of the launch limits is 0", "fill in all of them");
  }
  const std::vector<SpaceLoop> loops = loops_of(space);
  const bool is_linear = space.mapping == ThreadMapping::linear3d;
  const std::size_t axes = is_linear ? loops.size() : 1;

  LaunchGeometry launch{.is_empty = std::ranges::count(loops, 0U, &SpaceLoop::length) > 0};
  if (space.block) {
    check_block(*space.block, axes, space.mapping, limits);
    launch.block = *space.block;
  } else if (is_linear) {
    launch.block = choose_linear_block(loops, limits);
    if (!space.has_range_check && find_idle_threads(loops, launch, axes))
      launch.block = choose_exact_block(loops, limits).value_or(launch.block);
  } else {
    const unsigned widest = std::min(limits.threads_per_block, limits.block[0]);
    launch.block[0] = static_cast<unsigned>(std::clamp<std::uint64_t>(loops[0].length, 1, widest));
  }
  if (!launch.is_empty) (is_linear ? cover_linearly : cover_blockwise)(loops, launch, limits);

  const auto idle = find_idle_threads(loops, launch, axes);
  if (idle && !space.has_range_check) {
    throw Error(ErrorKind::input, "the range check cannot be left out: " + *idle,
                "keep the check, unless a block can be chosen that covers the space exactly");
  }
  launch.is_exact = !idle;
  return launch;
}

}  // namespace gpukern
