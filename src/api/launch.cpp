#include <algorithm>
#include <array>
#include <span>

#include "api/boundary.h"
#include "gpu/driver/context.h"
#include "gpu/driver/device.h"
#include "gpu/iteration_space.h"

using namespace gpukern;
using namespace gpukern::api;

namespace {

gpukern_launch launch_for(IterationSpace space, const gpukern_launch_options* given) {
  const gpukern_launch_options options = given != nullptr ? *given : gpukern_launch_options{};
  if (const Extent3 block = std::to_array(options.block); block != Extent3{}) {
    space.block = {std::max(block[0], 1U), std::max(block[1], 1U), std::max(block[2], 1U)};
  }
  space.has_range_check = options.no_range_check == 0;
  LaunchLimits limits;
  if (const gpukern_launch_limits* own = options.limits) {
    limits = {own->threads_per_block, std::to_array(own->block), std::to_array(own->grid)};
  }
  const auto [grid, block, is_exact, is_empty] = calculate_launch(space, limits);
  return {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, is_exact, is_empty};
}

}  // namespace

gpukern_status gpukern_dense_launch(gpukern_mapping mapping, const gpukern_dimension* dimensions, const size_t* order,
                                    size_t rank, const gpukern_launch_options* options, gpukern_launch* launch) {
  return giving(launch, [&] {
    IterationSpace space{element_for(kThreadMappings, mapping, "mapping")};
    check_rank(space.mapping, rank);
    for (const auto& [start, stop, step, dependent] : std::span(&required(dimensions, "dimensions"), rank)) {
      space.dimensions.push_back({start, stop, step, dependent != 0});
    }
    if (order != nullptr) space.order.assign(order, order + rank);
    return launch_for(std::move(space), options);
  });
}

gpukern_status gpukern_sparse_launch(gpukern_mapping mapping, int64_t length, const gpukern_launch_options* options,
                                     gpukern_launch* launch) {
  return giving(launch, [&] {
    return launch_for({element_for(kThreadMappings, mapping, "mapping"), {{.stop = length}}, true}, options);
  });
}

gpukern_status gpukern_device_launch_limits(int device, gpukern_launch_limits* limits) {
  return giving(limits, [&] {
    const Device found =
        find_device(device == GPUKERN_CURRENT_CONTEXT ? ContextHandle::current().device_index() : device);
    gpukern_launch_limits its{static_cast<unsigned>(found.max_threads_per_block)};
    std::ranges::copy(largest_block(found), its.block);
    std::ranges::copy(largest_grid(found), its.grid);
    return its;
  });
}
