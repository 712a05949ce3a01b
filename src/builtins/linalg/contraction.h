#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "builtins/linalg/einsum.h"

namespace gpukern {

// A contraction as a batch of matrix products, whose four indices each stand for a group of the tensors' axes. Axes
// that follow each other in memory are merged, so a reshaped matmul becomes a plain one.
class Contraction {
 public:
  // In the order of kernels/linalg/contract.cu.
  enum class Role { batch, row, column, depth };

  struct Axis {
    Role role;
    std::uint64_t extent;
    std::array<std::uint64_t, 3> strides;  // In A, B and C; 0 in one that lacks the axis.
  };

  // Throws as Einsum::check does.
  Contraction(const Einsum& einsum, const Tensor& a, const Tensor& b, const Tensor& c);

  // From the words of --einsum, --shapes and --strides; the last may be empty.
  static Contraction parse(std::string_view einsum, std::string_view shapes, std::string_view strides);

  // By role, and within a role the fastest first. Every role has one at least.
  const std::vector<Axis>& axes() const { return axes_; }
  std::uint64_t extent(Role role) const;

  // Of A, B and C, as Tensor::length.
  const std::array<std::uint64_t, 3>& lengths() const { return lengths_; }

  // The parameters of builtin:contract that describe it.
  Params values() const;

 private:
  std::vector<Axis> axes_;
  std::array<std::uint64_t, 3> lengths_;
};

}  // namespace gpukern
