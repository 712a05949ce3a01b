#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "builtins/linalg/contraction.h"
#include "expr/scalar.h"
#include "loader/loaded_module.h"
#include "loader/query.h"

namespace gpukern {

// What one of the built-in kernels is to compute. These throw input errors, and need no GPU.
struct ProductTask {
  static ProductTask matmul(ScalarType type, const Tensor& a, const Tensor& b, const Tensor& c);
  static ProductTask contraction(ScalarType type, const Einsum& einsum, const Tensor& a, const Tensor& b,
                                 const Tensor& c);

  // `query` is for the built-in kernel, a bundle's copy of it, or one that has some parameters set.
  Query variant_of(Query query) const;

  std::string kernel;  // The name of the built-in kernel, and of its entry point.
  ScalarType type;
  Contraction shape;
  std::array<std::uint64_t, 6> matmul_arguments{};  // m, n, k and the three pitches.
};

// A task with its code. Safe to call from many threads, whichever context is current.
class Product {
 public:
  // `module` answers task.variant_of().
  Product(ProductTask task, std::shared_ptr<const LoadedModule> module);

  // Checks the addresses, and queues C = A B.
  void enqueue(std::array<DeviceAddress, 3> tensors, StreamHandle stream) const;

 private:
  ProductTask task_;
  std::shared_ptr<const LoadedModule> module_;
  LaunchShape launch_;
  Function function_;
};

}  // namespace gpukern
