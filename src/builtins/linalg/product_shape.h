#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "builtins/linalg/contraction.h"
#include "expr/scalar.h"

namespace gpukern {

// A contraction as a kernel sees it: a batch of matrix products, and how each matrix lies in memory.
struct ProductShape {
  // A matrix consists of lines, which run along the faster of its two indices.
  struct Matrix {
    std::size_t tensor;  // This is 0, 1 or 2, for the caller's A, B or C.
    Contraction::Role along;
    Contraction::Role across;
    std::uint64_t run;  // So many elements of a line are in one piece and aligned, if the first is. At most 16 bytes.

    bool is_depth_fastest() const { return along == Contraction::Role::depth; }
  };

  // The layouts are those that builtin:contract works out. With `transpose`, they are those of C' = B' A'.
  static ProductShape of_contraction(const Contraction& contraction, ScalarType type, bool transpose);
  // The lines are the rows, as in builtin:matmul.
  static ProductShape of_matmul(const Contraction& contraction, ScalarType type);

  std::uint64_t element_bytes() const { return size_of(type); }
  // Returns the size of the partial sums of one slice of the depth. Their rows are padded to 16 bytes.
  std::uint64_t bytes_of_slice() const;
  // Returns whether the operand's lines start at different places in a cache line.
  bool straddles_cache_lines(const Matrix& operand) const;
  // Returns the role's axes, the fastest first.
  std::vector<Contraction::Axis> axes_of(Contraction::Role role) const;

  ScalarType type;
  std::vector<Contraction::Axis> axes;
  std::uint64_t batches;
  std::uint64_t rows;
  std::uint64_t columns;
  std::uint64_t depth;
  Matrix a;
  Matrix b;
  Matrix c;
};

// Returns whether C's rows lie closer together than its columns, so that its transpose is the quicker to write.
bool has_transposed_result(const Contraction& contraction);

}  // namespace gpukern
