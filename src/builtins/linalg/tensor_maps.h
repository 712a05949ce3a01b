// Describes a product's tensors to Hopper's copy engine, for kernels/linalg/mapped.cuh.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "builtins/linalg/product_shape.h"
#include "gpu/driver/tensor_map.h"

namespace gpukern {

// The layout of TensorMaps in kernels/linalg/copy_engine.cuh.
struct ProductMaps {
  TensorMap a;
  TensorMap b;
  TensorMap c;
  std::uint32_t box_bytes_a = 0;
  std::uint32_t box_bytes_b = 0;
  std::uint32_t has_c = 0;
  std::array<std::uint32_t, 13> padding{};  // A map is aligned to 64 bytes on the device.
};

// All of a product's maps but their addresses.
class BoxedProduct {
 public:
  // Returns nothing unless the engine can read A and B. The kernel can write C without it.
  static std::optional<BoxedProduct> of(const ProductShape& shape);

  // Takes the caller's A, B and C. Returns nothing if A or B is not aligned for the engine.
  std::optional<ProductMaps> maps_at(const std::array<DeviceAddress, 3>& tensors) const;

 private:
  std::array<std::size_t, 3> tensors_{};
  BoxedTensor a_;
  BoxedTensor b_;
  std::optional<BoxedTensor> c_;
};

}  // namespace gpukern
