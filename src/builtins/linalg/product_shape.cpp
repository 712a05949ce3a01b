#include "builtins/linalg/product_shape.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace gpukern {
namespace {

using Axis = Contraction::Axis;
using Role = Contraction::Role;

// This and longest_run() say the same as the functions of their names in kernels/linalg/contract.cu.
std::uint64_t fastest_stride(const Contraction& contraction, std::size_t tensor, Role role) {
  const Axis& axis = *std::ranges::find(contraction.axes(), role, &Axis::role);
  const std::uint64_t stride = axis.strides.at(tensor);
  return axis.extent > 1 && stride > 0 ? stride : std::numeric_limits<std::uint64_t>::max();
}

std::uint64_t longest_run(const Contraction& contraction, ScalarType type, std::size_t tensor, Role role) {
  const Axis& fastest = *std::ranges::find(contraction.axes(), role, &Axis::role);
  if (fastest.strides.at(tensor) != 1) return 1;
  std::uint64_t sizes = 16 / size_of(type);
  for (const Axis& axis : contraction.axes()) {
    if (&axis != &fastest) sizes |= axis.strides.at(tensor) | (axis.role == role ? fastest.extent : 0);
  }
  return std::uint64_t{1} << std::countr_zero(sizes);
}

ProductShape shape_of(const Contraction& contraction, ScalarType type, bool transpose, bool a_along_depth,
                      bool b_along_depth) {
  const Role down = transpose ? Role::column : Role::row;
  const Role across = transpose ? Role::row : Role::column;
  const auto matrix = [&](std::size_t tensor, Role first, Role second, bool is_along_first) {
    const Role along = is_along_first ? first : second;
    return ProductShape::Matrix{tensor, along, is_along_first ? second : first,
                                longest_run(contraction, type, tensor, along)};
  };
  const ProductShape::Matrix a = matrix(0, Role::depth, Role::row, a_along_depth);
  const ProductShape::Matrix b = matrix(1, Role::depth, Role::column, b_along_depth);
  return {type,
          contraction.axes(),
          contraction.extent(Role::batch),
          contraction.extent(down),
          contraction.extent(across),
          contraction.extent(Role::depth),
          transpose ? b : a,
          transpose ? a : b,
          matrix(2, across, down, true)};
}

}  // namespace

ProductShape ProductShape::of_contraction(const Contraction& contraction, ScalarType type, bool transpose) {
  const auto is_along_depth = [&](std::size_t tensor, Role outer) {
    return fastest_stride(contraction, tensor, Role::depth) <= fastest_stride(contraction, tensor, outer);
  };
  return shape_of(contraction, type, transpose, is_along_depth(0, Role::row), is_along_depth(1, Role::column));
}

ProductShape ProductShape::of_matmul(const Contraction& contraction, ScalarType type) {
  return shape_of(contraction, type, /*transpose=*/false, /*a_along_depth=*/true, /*b_along_depth=*/false);
}

std::uint64_t ProductShape::bytes_of_slice() const {
  return batches * rows * ((columns * (type == ScalarType::f64 ? 8 : 4) + 15) / 16 * 16);
}

bool ProductShape::straddles_cache_lines(const Matrix& operand) const {
  return axes_of(operand.across).front().strides.at(operand.tensor) * element_bytes() % 128 != 0;
}

std::vector<Axis> ProductShape::axes_of(Role role) const {
  std::vector<Axis> group = axes;
  std::erase_if(group, [&](const Axis& axis) { return axis.role != role; });
  return group;
}

bool has_transposed_result(const Contraction& contraction) {
  return contraction.extent(Role::column) > 1 &&
         fastest_stride(contraction, 2, Role::row) < fastest_stride(contraction, 2, Role::column);
}

}  // namespace gpukern
