// The host side of builtin:matmul and builtin:contract: choosing the variant for a product, and launching it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "builtins/in_context.h"
#include "builtins/linalg/contraction.h"
#include "builtins/linalg/schedule.h"
#include "builtins/linalg/tensor_maps.h"
#include "builtins/stream_scratch.h"
#include "expr/scalar.h"
#include "loader/loaded_module.h"
#include "loader/query.h"

namespace gpukern {

// Describes what one of the two kernels is to compute. Its functions need no GPU, and throw an input error for any
// mistake.
struct ProductTask {
  static ProductTask matmul(ScalarType type, const Tensor& a, const Tensor& b, const Tensor& c);
  static ProductTask contraction(ScalarType type, const Einsum& einsum, const Tensor& a, const Tensor& b,
                                 const Tensor& c);

  // Returns `query` with the parameters for this task set. `query` must be for the built-in kernel or a bundle's copy
  // of it, and may have some parameters set already.
  Query variant_of(Query query) const;

  // Returns the values of the other parameters that suit the task on this GPU. It is empty if `query` sets any itself.
  Params suggestion_for(const Query& query, const Device& device) const;

  std::string kernel;  // This is the name of the built-in kernel, and of its entry point.
  ScalarType type;
  Contraction shape;
  std::array<std::uint64_t, 6> matmul_arguments{};  // These are m, n, k and the pitches of A, B and C.
};

// A task with its loaded code, ready to launch. It is safe to call from many threads, whichever context is current.
class Product {
 public:
  // `module` must have been loaded for a query from task.variant_of().
  Product(ProductTask task, std::shared_ptr<const LoadedModule> module, const Device& device);

  // Queues C = A B, given the addresses of A, B and C. Throws an input error if an address that is needed is null or
  // misaligned, or if the module's context is gone.
  void enqueue(std::array<DeviceAddress, 3> tensors, StreamHandle stream) const;

 private:
  // The kernel of kernels/linalg/mapped.cuh, which serves wherever the copy engine can read the operands.
  struct Mapped {
    BoxedProduct tensors;
    LaunchShape launch;
    Function function;
  };

  void launch(const std::array<DeviceAddress, 3>& tensors, DeviceAddress partials, StreamHandle stream) const;

  ProductTask task_;
  std::shared_ptr<const LoadedModule> module_;
  Schedule schedule_;
  Function multiply_;
  std::optional<Mapped> mapped_;
  std::optional<Function> add_slices_;
  std::optional<InContext<StreamScratch>> scratch_;
};

}  // namespace gpukern
