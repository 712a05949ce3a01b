#include "builtins/reduce/reducer.h"

#include <utility>

#include "gpu/driver/stream.h"

namespace gpukern {
namespace {

// The layout of GridArguments in kernels/reduce/reduce.cu.
struct GridArguments {
  DeviceAddress elements;
  std::uint64_t length;
  DeviceAddress answers;
  DeviceAddress slots;
  std::uint64_t first_index;
  DeviceAddress carry;
  std::uint64_t ddof;
};

Geometry geometry_of(const Module& module) {
  Geometry geometry{};
  module.read_variable("reduce_geometry", std::as_writable_bytes(std::span(&geometry, 1)), Stream().handle());
  return geometry;
}

}  // namespace

Reducer::Reducer(const Device& device, Reduction reduction, std::shared_ptr<const Module> module)
    : reduction_(reduction),
      multiprocessors_(device.multiprocessors),
      module_(std::move(module)),
      kernels_{module_->function("reduce_in_narrow_block"), module_->function("reduce_in_wide_block"),
               module_->function("reduce_in_narrow_grid"), module_->function("reduce_in_wide_grid")},
      wide_blocks_(kernels_.at(static_cast<std::size_t>(ReduceKernel::wide_block)).cluster_width()),
      geometry_(geometry_of(*module_)),
      slots_(kScratchParts, std::uint64_t{geometry_.most_workers(multiprocessors_)} * geometry_.slot_bytes) {}

void Reducer::enqueue(const ReduceCall& call, StreamHandle stream) {
  const LaunchPlan plan = plan_launch(geometry_, call.length, multiprocessors_);
  if (plan.kernel >= ReduceKernel::narrow_grid) return enqueue_grid(plan, call, 0, 0, stream);
  const unsigned blocks = plan.kernel == ReduceKernel::wide_block ? wide_blocks_ : 1;
  kernels_.at(static_cast<std::size_t>(plan.kernel))
      .launch(LaunchShape::linear(blocks, geometry_.shape_of(plan.kernel).threads), stream, call.input,
              static_cast<std::uint32_t>(call.length), call.ddof, call.answers);
}

void Reducer::enqueue_chunk(const ReduceCall& call, std::uint64_t first_index, DeviceAddress carry,
                            StreamHandle stream) {
  enqueue_grid(plan_grid(geometry_, call.length, multiprocessors_), call, first_index, carry, stream);
}

void Reducer::enqueue_grid(LaunchPlan plan, const ReduceCall& call, std::uint64_t first_index, DeviceAddress carry,
                           StreamHandle stream) {
  slots_.lend(stream, [&](DeviceAddress slots) {
    kernels_.at(static_cast<std::size_t>(plan.kernel))
        .launch(LaunchShape::linear(plan.workers + 1, geometry_.shape_of(plan.kernel).threads), stream,
                GridArguments{call.input, call.length, call.answers, slots, first_index, carry, call.ddof});
  });
}

}  // namespace gpukern
