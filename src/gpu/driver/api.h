// The CUDA Driver API as a table of functions, and the errors that its results become. This header brings in cuda.h, so
// in src only the .cpp files of this folder include it.
#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

#include "base/error.h"

namespace gpukern {

struct DriverApi {
  decltype(&cuGetErrorName) get_error_name;
  decltype(&cuGetErrorString) get_error_string;
  decltype(&cuInit) init;
  decltype(&cuDriverGetVersion) driver_get_version;

  decltype(&cuDeviceGetCount) device_get_count;
  decltype(&cuDeviceGet) device_get;
  decltype(&cuDeviceGetName) device_get_name;
  decltype(&cuDeviceGetAttribute) device_get_attribute;
  decltype(&cuDeviceGetPCIBusId) device_get_pci_bus_id;
  decltype(&cuDeviceTotalMem) device_total_mem;

  decltype(&cuDevicePrimaryCtxRetain) primary_ctx_retain;
  decltype(&cuDevicePrimaryCtxRelease) primary_ctx_release;
  decltype(&cuCtxGetCurrent) ctx_get_current;
  decltype(&cuCtxGetId) ctx_get_id;
  decltype(&cuCtxGetDevice) ctx_get_device;
  decltype(&cuCtxPushCurrent) ctx_push_current;
  decltype(&cuCtxPopCurrent) ctx_pop_current;

  decltype(&cuMemGetInfo) mem_get_info;
  decltype(&cuMemAlloc) mem_alloc;
  decltype(&cuMemFree) mem_free;
  decltype(&cuMemHostAlloc) mem_host_alloc;
  decltype(&cuMemHostGetDevicePointer) mem_host_get_device_pointer;
  decltype(&cuMemFreeHost) mem_free_host;
  decltype(&cuMemcpyHtoDAsync) memcpy_to_device_async;
  decltype(&cuMemcpyDtoHAsync) memcpy_to_host_async;
  decltype(&cuMemcpyDtoDAsync) memcpy_on_device_async;
  decltype(&cuMemsetD8Async) memset_async;

  decltype(&cuModuleLoadData) module_load_data;
  decltype(&cuModuleUnload) module_unload;
  decltype(&cuModuleGetFunction) module_get_function;
  decltype(&cuModuleGetGlobal) module_get_global;
  decltype(&cuFuncGetAttribute) func_get_attribute;
  decltype(&cuFuncSetAttribute) func_set_attribute;
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) occupancy_max_active_blocks;
  decltype(&cuLaunchKernel) launch_kernel;
  decltype(&cuLaunchKernelEx) launch_kernel_ex;
  decltype(&cuTensorMapEncodeTiled) tensor_map_encode_tiled;

  decltype(&cuStreamCreate) stream_create;
  decltype(&cuStreamDestroy) stream_destroy;
  decltype(&cuStreamSynchronize) stream_synchronize;
  decltype(&cuStreamWaitEvent) stream_wait_event;
  decltype(&cuStreamGetId) stream_get_id;
  decltype(&cuStreamIsCapturing) stream_is_capturing;
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode;
  // CUDA 13's cuda.h declares only a later version of this one.
  CUresult (*stream_get_capture_info)(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**,
                                      std::size_t*);
  decltype(&cuUserObjectCreate) user_object_create;
  decltype(&cuUserObjectRelease) user_object_release;
  decltype(&cuGraphRetainUserObject) graph_retain_user_object;

  decltype(&cuEventCreate) event_create;
  decltype(&cuEventDestroy) event_destroy;
  decltype(&cuEventRecord) event_record;
  decltype(&cuEventQuery) event_query;
  decltype(&cuEventElapsedTime) event_elapsed_time;
};

// Returns the driver's functions, and loads and starts the driver on first use. Throws a machine error if there is no
// driver or no GPU.
const DriverApi& driver();

// Throws the driver_error() unless `result` is success. `action` completes "cannot ...".
void check(CUresult result, std::string_view action);

// Throws the launch_error() unless `result` is success.
void check_launch(CUresult result);

// The functions below tell what a result of the Driver API means for the user. They need no driver.

// Returns the error for a failed call. It is a kernel error if device code faulted, or is itself the reason why it
// cannot be loaded or launched. It is an input error if the application's stream or context cannot be used, and
// otherwise a machine error. `reason` is the driver's text for `result`, and `action` completes "cannot ...".
Error driver_error(CUresult result, const std::string& reason, std::string_view action);

// Returns the error for a failed launch. Unlike driver_error(), it also blames the kernel when the driver refuses the
// launch's shape, or has no room for the kernel's stack.
Error launch_error(CUresult result, const std::string& reason);

}  // namespace gpukern
