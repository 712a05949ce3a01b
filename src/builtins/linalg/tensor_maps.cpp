#include "builtins/linalg/tensor_maps.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace gpukern {
namespace {

using Role = Contraction::Role;

constexpr std::uint64_t kElementBytes = 2;
constexpr std::uint32_t kBoxWidth = 64;
constexpr std::uint32_t kStripHeight = 16;

// A box's corner must fit in 31 bits even where it lies past the end, and the driver limits the strides.
constexpr std::uint64_t kLargestExtent = std::uint64_t{1} << 30;
constexpr std::uint64_t kLargestStride = std::uint64_t{1} << 38;

// A box spans only the fastest axis of each role, so where slower ones follow, it must divide that axis.
std::optional<BoxedTensor> boxed(const ProductShape& shape, const ProductShape::Matrix& matrix, std::uint32_t lines) {
  if (matrix.run * kElementBytes != BoxedTensor::kAlignment) return std::nullopt;
  BoxedTensor tensor;
  std::size_t rank = 0;
  for (const auto& [role, length] : {std::pair(matrix.along, kBoxWidth), {matrix.across, lines}, {Role::batch, 1}}) {
    const std::vector<Contraction::Axis> axes = shape.axes_of(role);
    if (rank + axes.size() > BoxedTensor::kRank || (axes.size() > 1 && axes.front().extent % length != 0))
      return std::nullopt;
    tensor.box.at(rank) = length;
    for (const Contraction::Axis& axis : axes) {
      const std::uint64_t stride = axis.strides.at(matrix.tensor);
      if (axis.extent == 0 || axis.extent > kLargestExtent || stride > kLargestStride) return std::nullopt;
      if (axis.extent > 1 && stride == 0) return std::nullopt;
      if (axis.extent > 1) tensor.stride_bytes.at(rank) = stride * kElementBytes;
      tensor.extents.at(rank++) = axis.extent;
    }
  }
  return tensor;
}

// Lines past the outer axis enter no result, so a short operand's boxes leave them out. Those past the depth must be
// filled with zeros.
std::optional<BoxedTensor> boxed_operand(const ProductShape& shape, const ProductShape::Matrix& matrix,
                                         std::uint64_t outer) {
  const bool is_short = matrix.is_depth_fastest() && outer > 0 && outer < kBoxWidth;
  return boxed(shape, matrix, is_short ? static_cast<std::uint32_t>(outer) : kBoxWidth);
}

std::uint32_t bytes_of_box(const BoxedTensor& tensor) {
  return std::reduce(tensor.box.begin(), tensor.box.end(), std::uint32_t{kElementBytes}, std::multiplies());
}

}  // namespace

std::optional<BoxedProduct> BoxedProduct::of(const ProductShape& shape) {
  if (shape.element_bytes() != kElementBytes) return std::nullopt;
  const std::optional<BoxedTensor> a = boxed_operand(shape, shape.a, shape.rows);
  const std::optional<BoxedTensor> b = boxed_operand(shape, shape.b, shape.columns);
  if (!a || !b) return std::nullopt;
  BoxedProduct product;
  product.tensors_ = {shape.a.tensor, shape.b.tensor, shape.c.tensor};
  product.a_ = *a;
  product.b_ = *b;
  // The engine is trusted to stop writing only at the end of 16 bytes.
  if (shape.columns % shape.c.run == 0) product.c_ = boxed(shape, shape.c, kStripHeight);
  return product;
}

std::optional<ProductMaps> BoxedProduct::maps_at(const std::array<DeviceAddress, 3>& tensors) const {
  const DeviceAddress a = tensors.at(tensors_[0]);
  const DeviceAddress b = tensors.at(tensors_[1]);
  const DeviceAddress c = tensors.at(tensors_[2]);
  if ((a | b) % BoxedTensor::kAlignment != 0) return std::nullopt;
  const bool has_c = c_ && c % BoxedTensor::kAlignment == 0;
  return ProductMaps{TensorMap::of(a_, a), TensorMap::of(b_, b), has_c ? TensorMap::of(*c_, c) : TensorMap(),
                     bytes_of_box(a_),     bytes_of_box(b_),     has_c ? 1U : 0U};
}

}  // namespace gpukern
