#include "builtins/reduce/context_reducer.h"

#include <fmt/core.h>

#include "base/error.h"

namespace gpukern {
namespace {

// More than any address space holds. A negative length that was cast to unsigned lands above it.
constexpr std::uint64_t kLongestInput = std::uint64_t{1} << 56;

}  // namespace

ContextReducer::ContextReducer(Reduction reduction, const std::shared_ptr<const LoadedModule>& module)
    : reduction_(reduction),
      context_(module->context()),
      on_device_(context_, find_device(context_.device_index()), reduction,
                 std::shared_ptr<const Module>(module, &module->module())) {}

void ContextReducer::enqueue(const ReduceCall& call, StreamHandle stream) {
  check_input(call.input == 0, call.length);
  if (call.input != 0) check_address(call.input, size_of(reduction_.type), "input");
  check_address(call.answers, alignof(Answer), "values");
  const ContextScope scope(context_);
  on_device_->reducer.enqueue(call, stream);
}

std::vector<Answer> ContextReducer::reduce_host(const void* elements, std::uint64_t length, std::uint64_t ddof) {
  check_input(elements == nullptr, length);
  const std::lock_guard lock(host_mutex_);
  const ContextScope scope(context_);
  if (!on_device_->host) on_device_->host.emplace(on_device_->reducer);
  return on_device_->host->reduce({static_cast<const std::byte*>(elements), length * size_of(reduction_.type)}, ddof);
}

void ContextReducer::check_input(bool is_null, std::uint64_t length) const {
  if (is_null && length > 0) throw Error(ErrorKind::input, "the argument `input` is null");
  if (length > kLongestInput) throw Error(ErrorKind::input, fmt::format("no array has {} elements", length));
  if (!context_.is_alive()) {
    throw Error(ErrorKind::input, "the reducer's CUDA context was destroyed or reset", "create a new reducer");
  }
}

}  // namespace gpukern
