#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "builtins/linalg/tensor.h"

namespace gpukern {

// Says which axes of A, B and C belong together, in NumPy's notation, such as "abk,kc->abc". Its functions throw an
// input error for any mistake.
class Einsum {
 public:
  // If the text has no arrow, C has the letters that occur once, in alphabetical order.
  explicit Einsum(std::string_view text);

  // Returns the letters of A, B and C.
  const std::array<std::string, 3>& subscripts() const { return subscripts_; }

  // Returns the shape of C. Throws unless A and B agree with their subscripts, and with each other.
  Extents result_shape(const Tensor& a, const Tensor& b) const;
  // Throws as result_shape() does, and also if C has another shape or its elements may overlap.
  void check(const Tensor& a, const Tensor& b, const Tensor& c) const;

 private:
  std::string text() const;

  std::array<std::string, 3> subscripts_;
};

}  // namespace gpukern
