#include "gpu/driver/api.h"

#include <fmt/core.h>

#include <string>

#include "base/shared_library.h"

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
  library.bind(api.launch_kernel_ex, "cuLaunchKernelEx");
  library.bind(api.tensor_map_encode_tiled, "cuTensorMapEncodeTiled");
  library.bind(api.stream_create, "cuStreamCreate");
  library.bind(api.stream_destroy, "cuStreamDestroy_v2");
  library.bind(api.stream_synchronize, "cuStreamSynchronize");
  library.bind(api.stream_wait_event, "cuStreamWaitEvent");
  library.bind(api.stream_get_id, "cuStreamGetId");
  library.bind(api.stream_is_capturing, "cuStreamIsCapturing");
  library.bind(api.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode");
  library.bind(api.stream_get_capture_info, "cuStreamGetCaptureInfo_v2");
  library.bind(api.user_object_create, "cuUserObjectCreate");
  library.bind(api.user_object_release, "cuUserObjectRelease");
  library.bind(api.graph_retain_user_object, "cuGraphRetainUserObject");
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

// The cuda.h of 12.0 does not name these.
constexpr int kUnsupportedDeviceSideSync = 225;
constexpr int kTensorMemoryLeak = 721;

// After one of these, the process can do no more work on the GPU.
bool is_fault_of_device_code(int result) {
  switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case kTensorMemoryLeak:
      return true;
    default:
      return false;
  }
}

// Returns null unless the kernel or its launch is to blame.
const char* fix_for_kernel(int result) {
  switch (result) {
    case CUDA_ERROR_INVALID_PTX:
      return "compile it to a cubin, with --arch sm_XX, to see what the assembler finds wrong";
    case CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND:
      return "define all that it uses, or link it first";
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return "give a block fewer threads, or limit the kernel's registers";
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
      return "make the grid a multiple of the kernel's cluster size, and keep that to 8 blocks";
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
      return "launch no more blocks than the GPU holds at once";
    case CUDA_ERROR_LAUNCH_INCOMPATIBLE_TEXTURING:
      return "use one texturing mode throughout the kernel";
    case kUnsupportedDeviceSideSync:
    case CUDA_ERROR_CDP_VERSION_MISMATCH:
      return "do not call cudaDeviceSynchronize from device code, and leave CUDA_FORCE_CDP1_IF_SUPPORTED undefined";
    default:
      return nullptr;
  }
}

// Returns null unless the application is to blame.
const char* fix_for_application(CUresult result) {
  switch (result) {
    case CUDA_ERROR_INVALID_HANDLE:
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
      return "give a stream of the context that the code was loaded into, and destroy neither while it is in use";
    case CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED:
    case CUDA_ERROR_STREAM_CAPTURE_INVALIDATED:
    case CUDA_ERROR_STREAM_CAPTURE_IMPLICIT:
      return "end the capture of the graph first, or give the stream that is capturing it";
    default:
      return nullptr;
  }
}

const char* fix_for_machine(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return "ask for less, stop other programs on this GPU, or choose another";
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return "update the NVIDIA driver, or choose a compiler no newer than it with --nvrtc or --nvcc";
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
    case CUDA_ERROR_JIT_COMPILATION_DISABLED:
      return "this driver compiles no PTX, so build a cubin for this GPU with --arch sm_XX";
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
      return "another process has this GPU to itself, or its compute mode forbids all use: see nvidia-smi -q";
    case CUDA_ERROR_STUB_LIBRARY:
      return "libcuda.so.1 is the toolkit's stub, which is only for linking: take its folder out of LD_LIBRARY_PATH";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
      return "libcuda does not suit the kernel's driver: restart after an update, or leave out CUDA's compat folder";
    default:
      return "";
  }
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

Error driver_error(CUresult result, const std::string& reason, std::string_view action) {
  if (is_fault_of_device_code(result))
    return {ErrorKind::kernel, "the kernel faulted: " + reason, "run this under compute-sanitizer to see where"};
  const std::string cause = fmt::format("cannot {}: {}", action, reason);
  if (const char* const fix = fix_for_kernel(result)) return {ErrorKind::kernel, cause, fix};
  if (const char* const fix = fix_for_application(result)) return {ErrorKind::input, cause, fix};
  return {ErrorKind::machine, cause, fix_for_machine(result)};
}

Error launch_error(CUresult result, const std::string& reason) {
  Error error = driver_error(result, reason, "launch a kernel");
  if (result == CUDA_ERROR_INVALID_VALUE) {
    return {ErrorKind::kernel, error.cause(),
            "give it a grid and block that its attributes allow, and keep a thread's stack under 512 KiB"};
  }
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    return {ErrorKind::kernel, error.cause(),
            "shrink its stack, which every thread that the GPU can hold needs, or stop other programs on this GPU"};
  }
  return error;
}

}  // namespace gpukern
