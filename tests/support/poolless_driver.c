/* The calls of a reduction, for a GPU with no memory pools on which another thread is capturing a graph in global
 * mode. It runs nothing, and prints how the work is ordered. Whoever builds it adds the other functions, as successes.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { not_ready = 600, not_supported = 801, forbidden_during_capture = 900 };
enum { relaxed_mode = 2, capturing_stream = 999, geometry_bytes = 48 };

static __thread int capture_mode;
static uintptr_t last_handle = 1000;

static int make(uintptr_t* handle) {
  *handle = ++last_handle;
  return 0;
}

static int give(int* place, int value) {
  *place = value;
  return 0;
}

static int unsafe_call(const char* name) {
  printf("%s %s\n", capture_mode == relaxed_mode ? "allowed" : "spoilt", name);
  return capture_mode == relaxed_mode ? 0 : forbidden_during_capture;
}

// NOLINTBEGIN(readability-identifier-naming, misc-unused-parameters): the driver's own names and parameters.
int cuDriverGetVersion(int* version) { return give(version, 13090); }
int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuCtxGetCurrent(uintptr_t* context) { return make(context); }
int cuStreamCreate(uintptr_t* stream) { return make(stream); }
int cuEventCreate(uintptr_t* event) { return make(event); }
int cuModuleLoadData(uintptr_t* module) { return make(module); }
int cuStreamIsCapturing(uintptr_t stream, int* status) { return give(status, stream == capturing_stream); }
int cuStreamGetCaptureInfo_v2(uintptr_t stream, int* status, uint64_t* identity) {
  *identity = 1;
  return give(status, stream == capturing_stream);
}
int cuMemAllocAsync(void) { return not_supported; }
int cuMemPoolCreate(void) { return not_supported; }
int cuMemFree_v2(void) { return unsafe_call("free"); }
int cuModuleUnload(void) { return unsafe_call("unload"); }
int cuEventQuery(void) { return capture_mode == relaxed_mode ? not_ready : unsafe_call("query"); }

int cuMemAlloc_v2(uintptr_t* address) {
  static uintptr_t count;
  *address = ++count << 20;
  return unsafe_call("allocate");
}

int cuDeviceGetAttribute(int* value, int attribute) {
  enum { multiprocessors = 16, major_version = 75, most_shared_bytes = 97 };
  if (attribute == most_shared_bytes) return give(value, 163 << 10);
  return give(value, attribute == major_version ? 8 : attribute == multiprocessors ? 4 : 0);
}

int cuThreadExchangeStreamCaptureMode(int* mode) {
  const int former = capture_mode;
  capture_mode = *mode;
  return give(mode, former);
}

int cuStreamGetId(uintptr_t stream, uint64_t* identity) {
  *identity = stream;
  return 0;
}

int cuModuleGetGlobal_v2(uintptr_t* address, size_t* bytes) {
  *bytes = geometry_bytes;
  return make(address);
}

int cuMemcpyDtoHAsync_v2(void* destination) {
  const uint32_t geometry[] = {256, 4096, 1024, 16384, 256, 4096, 256, 8192, 4, 1, 4, 64};
  memcpy(destination, geometry, geometry_bytes);
  return 0;
}

int cuEventRecord(uintptr_t event, uintptr_t stream) { return printf("record %zu %zu\n", stream, event) < 0; }
int cuStreamWaitEvent(uintptr_t stream, uintptr_t event) { return printf("wait %zu %zu\n", stream, event) < 0; }

int cuLaunchKernel(void* function, int gx, int gy, int gz, int bx, int by, int bz, int shared, uintptr_t stream,
                   uintptr_t** arguments) {
  enum { scratch_field = 3 };
  return printf("launch %zu %zu\n", stream, arguments[0][scratch_field]) < 0;
}
// NOLINTEND(readability-identifier-naming, misc-unused-parameters)
