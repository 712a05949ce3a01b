#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "builtins/linalg/einsum.h"

namespace gpukern {

// Describes a contraction as a batch of matrix products, whose four indices each stand for a group of the tensors'
// axes. Axes that follow each other in memory are merged, so a reshaped matmul becomes a plain one.
class Contraction {
 public:
  // The index of the products to which an axis belongs. The order is that of kernels/linalg/contract.cu.
  enum class Role { batch, row, column, depth };

  struct Axis {
    Role role;
    std::uint64_t extent;
    std::array<std::uint64_t, 3> strides;  // These are its strides in A, B and C. A tensor that lacks the axis has 0.
  };

  // Throws as Einsum::check does.
  Contraction(const Einsum& einsum, const Tensor& a, const Tensor& b, const Tensor& c);

  // Returns the contraction that the values of --einsum, --shapes and --strides describe. `strides` may be empty.
  static Contraction parse(std::string_view einsum, std::string_view shapes, std::string_view strides);

  // Returns the axes in the order of their roles, and within a role the fastest first. Every role has at least one.
  const std::vector<Axis>& axes() const { return axes_; }
  // Returns the product of the extents of the role's axes.
  std::uint64_t extent(Role role) const;

  // Returns the Tensor::length() of A, B and C.
  const std::array<std::uint64_t, 3>& lengths() const { return lengths_; }

  // Returns the parameters that describe this contraction to builtin:contract.
  Params values() const;

 private:
  std::vector<Axis> axes_;
  std::array<std::uint64_t, 3> lengths_;
};

}  // namespace gpukern
