// Describes a tensor to the copy engine of sm_90 and later, which moves boxes of it to and from shared memory.
#pragma once

#include <array>
#include <cstdint>

#include "gpu/driver/handle.h"

namespace gpukern {

// A tensor of 16-bit elements with five axes, the first of which is contiguous. A box is 64 elements wide, and has the
// 128-byte swizzle in shared memory.
struct BoxedTensor {
  static constexpr std::size_t kRank = 5;
  static constexpr std::uint64_t kAlignment = 16;  // The address and the strides must be multiples of this.

  std::array<std::uint64_t, kRank> extents{1, 1, 1, 1, 1};
  std::array<std::uint64_t, kRank> stride_bytes{0, kAlignment, kAlignment, kAlignment, kAlignment};
  std::array<std::uint32_t, kRank> box{64, 1, 1, 1, 1};
};

// What a kernel takes as a __grid_constant__ parameter.
struct TensorMap {
  static TensorMap of(const BoxedTensor& tensor, DeviceAddress address);

  std::array<std::uint64_t, 16> opaque{};
};

}  // namespace gpukern
