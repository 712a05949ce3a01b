#include "driver/api.h"

#include <fmt/core.h>

#include <string>

#include "driver/errors.h"
#include "util/shared_library.h"

namespace gpukern {
namespace {

constexpr const char* kNeedsGpu =
    "this needs an NVIDIA GPU and a driver for CUDA 12 or later: check that nvidia-smi lists one";

// Symbols are spelt out, not taken from cuda.h's macros: those move to newer versions with each toolkit, and would
// tie a build to drivers as new as its headers. Every driver for CUDA 12 or later has all of these.
DriverApi bind_functions() {
  const SharedLibrary library("libcuda.so.1", kNeedsGpu);
  DriverApi api{};
  library.bind(api.get_error_name, "cuGetErrorName");
  library.bind(api.get_error_string, "cuGetErrorString");
  library.bind(api.init, "cuInit");
  library.bind(api.driver_get_version, "cuDriverGetVersion");
  library.bind(api.device_get_count, "cuDeviceGetCount");
  library.bind(api.device_get, "cuDeviceGet");
  library.bind(api.device_get_name, "cuDeviceGetName");
  library.bind(api.device_get_attribute, "cuDeviceGetAttribute");
  library.bind(api.device_get_pci_bus_id, "cuDeviceGetPCIBusId");
  library.bind(api.device_total_mem, "cuDeviceTotalMem_v2");
  library.bind(api.primary_ctx_retain, "cuDevicePrimaryCtxRetain");
  library.bind(api.primary_ctx_release, "cuDevicePrimaryCtxRelease_v2");
  library.bind(api.ctx_get_current, "cuCtxGetCurrent");
  library.bind(api.ctx_get_id, "cuCtxGetId");
  library.bind(api.ctx_get_device, "cuCtxGetDevice");
  library.bind(api.ctx_push_current, "cuCtxPushCurrent_v2");
  library.bind(api.ctx_pop_current, "cuCtxPopCurrent_v2");
  library.bind(api.mem_get_info, "cuMemGetInfo_v2");
  library.bind(api.mem_alloc, "cuMemAlloc_v2");
  library.bind(api.mem_free, "cuMemFree_v2");
  library.bind(api.mem_alloc_async, "cuMemAllocAsync");
  library.bind(api.mem_free_async, "cuMemFreeAsync");
  library.bind(api.mem_host_alloc, "cuMemHostAlloc");
  library.bind(api.mem_host_get_device_pointer, "cuMemHostGetDevicePointer_v2");
  library.bind(api.mem_free_host, "cuMemFreeHost");
  library.bind(api.memcpy_to_device_async, "cuMemcpyHtoDAsync_v2");
  library.bind(api.memcpy_to_host_async, "cuMemcpyDtoHAsync_v2");
  library.bind(api.memcpy_on_device_async, "cuMemcpyDtoDAsync_v2");
  library.bind(api.memset_async, "cuMemsetD8Async");
  library.bind(api.module_load_data, "cuModuleLoadData");
  library.bind(api.module_unload, "cuModuleUnload");
  library.bind(api.module_get_function, "cuModuleGetFunction");
  library.bind(api.module_get_global, "cuModuleGetGlobal_v2");
  library.bind(api.func_get_attribute, "cuFuncGetAttribute");
  library.bind(api.func_set_attribute, "cuFuncSetAttribute");
  library.bind(api.occupancy_max_active_blocks, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  library.bind(api.launch_kernel, "cuLaunchKernel");
  library.bind(api.stream_create, "cuStreamCreate");
  library.bind(api.stream_destroy, "cuStreamDestroy_v2");
  library.bind(api.stream_synchronize, "cuStreamSynchronize");
  library.bind(api.stream_wait_event, "cuStreamWaitEvent");
  library.bind(api.stream_get_id, "cuStreamGetId");
  library.bind(api.stream_is_capturing, "cuStreamIsCapturing");
  library.bind(api.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
  library.bind(api.event_create, "cuEventCreate");
  library.bind(api.event_destroy, "cuEventDestroy_v2");
  library.bind(api.event_record, "cuEventRecord");
  library.bind(api.event_query, "cuEventQuery");
  library.bind(api.event_elapsed_time, "cuEventElapsedTime");
  return api;
}

std::string describe(const DriverApi& api, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  api.get_error_name(result, &name);
  api.get_error_string(result, &text);
  if (name == nullptr || text == nullptr) return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

DriverApi start_driver() {
  const DriverApi api = bind_functions();
  const CUresult result = api.init(0);
  if (result == CUDA_ERROR_NO_DEVICE) {
    throw Error(ErrorKind::machine, "the NVIDIA driver finds no GPU",
                "check that nvidia-smi lists one, and that CUDA_VISIBLE_DEVICES does not hide it");
  }
  if (result != CUDA_SUCCESS) {
    const Error error = driver_error(result, describe(api, result), "start the NVIDIA driver");
    throw Error(ErrorKind::machine, error.cause(), error.fix().empty() ? kNeedsGpu : error.fix());
  }
  return api;
}

}  // namespace

const DriverApi& driver() {
  static const DriverApi api = start_driver();
  return api;
}

void check(CUresult result, std::string_view action) {
  if (result != CUDA_SUCCESS) throw driver_error(result, describe(driver(), result), action);
}

void check_launch(CUresult result) {
  if (result != CUDA_SUCCESS) throw launch_error(result, describe(driver(), result));
}

}  // namespace gpukern
