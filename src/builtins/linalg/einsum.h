#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "builtins/linalg/tensor.h"

namespace gpukern {

// Which axes of A, B and C belong together, as NumPy writes it: "abk,kc->abc". Everything here throws input errors.
class Einsum {
 public:
  // With no arrow, C has the letters that occur once, in alphabetical order.
  explicit Einsum(std::string_view text);

  // Of A, B and C.
  const std::array<std::string, 3>& subscripts() const { return subscripts_; }

  // Also checks that A and B agree with their subscripts, and with each other.
  Extents result_shape(const Tensor& a, const Tensor& b) const;
  void check(const Tensor& a, const Tensor& b, const Tensor& c) const;

 private:
  std::string text() const;

  std::array<std::string, 3> subscripts_;
};

}  // namespace gpukern
