// Reduces each row or each column of a matrix, with builtin:axis_reduce.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "builtins/in_context.h"
#include "builtins/linalg/tensor.h"
#include "builtins/reduce/operation.h"
#include "builtins/stream_scratch.h"
#include "loader/loaded_module.h"

namespace gpukern {

// Describes the work in terms of a matrix whose rows are contiguous. It needs no GPU.
struct AxisTask {
  // `axis` is the one that is reduced. Throws an input error for any mistake.
  static AxisTask of(Reduction reduction, const Tensor& matrix, int axis, ScalarType answer_type);

  // Returns the name of the kernel that suits the task, and its launch. `has_vectors` tells that each row consists of
  // whole, aligned vectors of 16 bytes.
  std::pair<const char*, LaunchShape> kernel_for(bool has_vectors, unsigned multiprocessors) const;

  Reduction reduction;
  ScalarType answer_type;
  bool is_along_rows;
  std::uint64_t lines;   // There is one answer for each.
  std::uint64_t length;  // Each line has so many elements.
  std::uint64_t pitch;
};

// A task with its loaded code, ready to launch. It is safe to call from many threads, whichever context is current.
class AxisReducer {
 public:
  // `module` must be the variant for the task's reduction.
  AxisReducer(const AxisTask& task, std::shared_ptr<const LoadedModule> module);

  // Throws an input error if an address that is needed is null or misaligned, or if the module's context is gone.
  void enqueue(DeviceAddress input, std::uint64_t ddof, DeviceAddress answers, StreamHandle stream) const;

 private:
  struct Plan {
    Function function;
    LaunchShape reducing;  // The grid's y is the number of slices.
    LaunchShape merging;
  };

  Plan plan_for(bool has_vectors) const;

  AxisTask task_;
  std::shared_ptr<const LoadedModule> module_;
  Function merge_slices_;
  Plan aligned_;
  Plan unaligned_;
  std::optional<InContext<StreamScratch>> scratch_;
};

}  // namespace gpukern
