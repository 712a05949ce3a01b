#include "driver/context.h"

#include <fmt/core.h>

#include "driver/api.h"

namespace gpukern {

Context::Context(const Device& device) {
  const std::string action = fmt::format("use GPU {}", device.index);
  check(driver().device_get(&device_handle_, device.index), action);
  CUcontext context = nullptr;
  check(driver().primary_ctx_retain(&context, device_handle_), action);
  const CUresult pushed = driver().ctx_push_current(context);
  if (pushed != CUDA_SUCCESS) driver().primary_ctx_release(device_handle_);
  check(pushed, action);
}

Context::~Context() {
  CUcontext popped = nullptr;
  driver().ctx_pop_current(&popped);
  driver().primary_ctx_release(device_handle_);
}

}  // namespace gpukern
