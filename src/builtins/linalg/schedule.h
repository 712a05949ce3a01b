// The rules that fit a product to a GPU: which variant to compile, and how to launch it. Nothing here needs a GPU.
#pragma once

#include <cstdint>

#include "base/action.h"
#include "builtins/linalg/product_shape.h"
#include "gpu/driver/device.h"
#include "gpu/driver/module.h"

namespace gpukern {

// Returns the values of the kernels' parameters that suit this shape.
Params suitable_values(const ProductShape& shape, const Device& device);

struct Schedule {
  // The grid's y is the number of slices that the depth is cut into.
  LaunchShape multiplying;
  // These matter only if there are several slices.
  LaunchShape adding;
  std::uint64_t scratch_bytes = 0;

  unsigned slices() const { return multiplying.grid[1]; }
};

// Returns how to launch the variant with these values, which may be any variant. Throws an input error if they are not
// those of a built-in product, or if the result has too many tiles.
Schedule schedule_of(const ProductShape& shape, const Params& values, const Device& device, bool can_slice);

// Returns the launch of the kernel in kernels/linalg/mapped.cuh that does the same work as the schedule's own.
LaunchShape mapped_launch_of(const ProductShape& shape, const Params& values, const Device& device,
                             const Schedule& schedule);

}  // namespace gpukern
