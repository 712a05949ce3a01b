/* The calls of a reduction, for a GPU with no memory pools on which another thread is capturing a graph in global
 * mode. It runs nothing, and prints how the work is ordered. Whoever builds it adds the other functions, as successes.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { kNotReady = 600, kNotSupported = 801, kForbiddenDuringCapture = 900 };
enum { kRelaxedMode = 2, kCapturingStream = 999, kGeometryBytes = 48 };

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
  printf("%s %s\n", capture_mode == kRelaxedMode ? "allowed" : "spoilt", name);
  return capture_mode == kRelaxedMode ? 0 : kForbiddenDuringCapture;
}

// NOLINTBEGIN(readability-identifier-naming, misc-unused-parameters): the driver's own names and parameters.
int cuDriverGetVersion(int* version) { return give(version, 13090); }
int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuCtxGetCurrent(uintptr_t* context) { return make(context); }
int cuStreamCreate(uintptr_t* stream) { return make(stream); }
int cuEventCreate(uintptr_t* event) { return make(event); }
int cuModuleLoadData(uintptr_t* module) { return make(module); }
int cuStreamIsCapturing(uintptr_t stream, int* status) { return give(status, stream == kCapturingStream); }
int cuMemAllocAsync(void) { return kNotSupported; }
int cuMemPoolCreate(void) { return kNotSupported; }
int cuMemFree_v2(void) { return unsafe_call("free"); }
int cuModuleUnload(void) { return unsafe_call("unload"); }
int cuEventQuery(void) { return capture_mode == kRelaxedMode ? kNotReady : unsafe_call("query"); }

int cuMemAlloc_v2(uintptr_t* address) {
  *address = 1 << 20;
  return unsafe_call("allocate");
}

int cuDeviceGetAttribute(int* value, int attribute) {
  enum { kMultiprocessors = 16, kMajor = 75 };
  return give(value, attribute == kMajor ? 8 : attribute == kMultiprocessors ? 4 : 0);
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
  *bytes = kGeometryBytes;
  return make(address);
}

int cuMemcpyDtoHAsync_v2(void* destination) {
  const uint32_t geometry[] = {256, 4096, 1024, 16384, 256, 4096, 256, 8192, 4, 1, 4, 64};
  memcpy(destination, geometry, kGeometryBytes);
  return 0;
}

int cuEventRecord(uintptr_t event, uintptr_t stream) { return printf("record %zu %zu\n", stream, event) < 0; }
int cuStreamWaitEvent(uintptr_t stream, uintptr_t event) { return printf("wait %zu %zu\n", stream, event) < 0; }

int cuLaunchKernel(void* function, int gx, int gy, int gz, int bx, int by, int bz, int shared, uintptr_t stream,
                   uintptr_t** arguments) {
  enum { kScratchField = 3 };
  return printf("launch %zu %zu\n", stream, arguments[0][kScratchField]) < 0;
}
// NOLINTEND(readability-identifier-naming, misc-unused-parameters)
