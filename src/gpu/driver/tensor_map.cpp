#include "gpu/driver/tensor_map.h"

#include <bit>

#include "gpu/driver/api.h"

namespace gpukern {

TensorMap TensorMap::of(const BoxedTensor& tensor, DeviceAddress address) {
  constexpr std::array<std::uint32_t, BoxedTensor::kRank> kEveryElement{1, 1, 1, 1, 1};
  CUtensorMap map;
  check(driver().tensor_map_encode_tiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, BoxedTensor::kRank,
                                         std::bit_cast<void*>(address), tensor.extents.data(), &tensor.stride_bytes[1],
                                         tensor.box.data(), kEveryElement.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                                         CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                                         CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
        "describe a tensor to the copy engine");
  return std::bit_cast<TensorMap>(map);
}

}  // namespace gpukern
