#include "builtins/reduce/reducer.h"

#include <algorithm>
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

StreamScratch::StreamScratch(std::uint64_t bytes_per_part) : memory_(kParts * bytes_per_part) {
  DeviceAddress address = memory_.address();
  for (Part& part : parts_) part.address = address += bytes_per_part;
  const Stream stream;
  memory_.fill(0, stream.handle());
  synchronize(stream.handle());
}

// Any part would be right, since its event orders the work. This one is the least likely to hold the stream back.
StreamScratch::Part* StreamScratch::part_for(std::uint64_t stream) {
  const std::lock_guard lock(mutex_);
  if (!first_stream_) first_stream_ = stream;
  if (first_stream_ == stream) return nullptr;

  auto* part = std::ranges::find(parts_, stream, &Part::last_stream);
  if (part == parts_.end()) {
    part = std::ranges::min_element(
        parts_, {}, [](const Part& one) { return std::pair(!one.given_back.is_reached(), one.last_turn); });
  }
  part->last_stream = stream;
  part->last_turn = ++turn_;
  return part;
}

Reducer::Reducer(const Device& device, Reduction reduction, std::shared_ptr<const Module> module)
    : reduction_(reduction),
      multiprocessors_(device.multiprocessors),
      module_(std::move(module)),
      kernels_{module_->function("reduce_in_narrow_block"), module_->function("reduce_in_wide_block"),
               module_->function("reduce_in_narrow_grid"), module_->function("reduce_in_wide_grid")},
      geometry_(geometry_of(*module_)),
      slots_(std::uint64_t{geometry_.most_workers(multiprocessors_)} * geometry_.slot_bytes) {}

void Reducer::enqueue(const ReduceCall& call, StreamHandle stream) {
  const LaunchPlan plan = plan_launch(geometry_, call.length, multiprocessors_);
  if (plan.kernel >= ReduceKernel::narrow_grid) return enqueue_grid(plan, call, 0, 0, stream);
  kernels_.at(static_cast<std::size_t>(plan.kernel))
      .launch(LaunchShape::linear(1, geometry_.shape_of(plan.kernel).threads), stream, call.input,
              static_cast<std::uint32_t>(call.length), call.ddof, call.answers);
}

void Reducer::enqueue_chunk(const ReduceCall& call, std::uint64_t first_index, DeviceAddress carry,
                            StreamHandle stream) {
  enqueue_grid(plan_grid(geometry_, call.length, multiprocessors_), call, first_index, carry, stream);
}

void Reducer::enqueue_grid(LaunchPlan plan, const ReduceCall& call, std::uint64_t first_index, DeviceAddress carry,
                           StreamHandle stream) {
  slots_.lend(std::uint64_t{plan.workers} * geometry_.slot_bytes, stream, [&](DeviceAddress slots) {
    kernels_.at(static_cast<std::size_t>(plan.kernel))
        .launch(LaunchShape::linear(plan.workers + 1, geometry_.shape_of(plan.kernel).threads), stream,
                GridArguments{call.input, call.length, call.answers, slots, first_index, carry, call.ddof});
  });
}

}  // namespace gpukern
