/* A deployed application: it needs a bundle and a driver, and no sources, NVRTC or writable disk.
 *
 *   gpukern warm gpukern.json --arch all -o app.gpkb
 *   cc from_bundle.c -lgpukern -o from_bundle && ./from_bundle app.gpkb
 */
#include <dlfcn.h>
#include <gpukern/gpukern.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(gpukern_status status) {
  if (status == GPUKERN_OK) return;
  fprintf(stderr, "%s\n", gpukern_last_error());
  exit((int)status);
}

/* An application would include cuda.h and link libcuda. This one also has to start where there is no driver. */
static void find_in_driver(const char* name, void* function) {
  void* const address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  memcpy(function, (const void*)&address, sizeof address);
}

static void launch(const gpukern_module* module) {
  int (*set_current)(struct CUctx_st*);
  int (*allocate)(float**, size_t, unsigned);
  int (*launch_kernel)(struct CUfunc_st*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*,
                       void**, void**);
  int (*synchronize)(void);
  find_in_driver("cuCtxSetCurrent", (void*)&set_current);
  find_in_driver("cuMemAllocManaged", (void*)&allocate);
  find_in_driver("cuLaunchKernel", (void*)&launch_kernel);
  find_in_driver("cuCtxSynchronize", (void*)&synchronize);

  struct CUfunc_st* function;
  const char* threads;
  check(gpukern_module_function(module, "scale<float>", 0, &function));
  check(gpukern_result_param(gpukern_module_result(module), "THREADS", &threads));

  float* values;
  int count = 4;
  void* arguments[] = {(void*)&values, &count};
  if (set_current(gpukern_module_context(module)) || allocate(&values, count * sizeof *values, 1)) abort();
  for (int i = 0; i < count; ++i) values[i] = (float)i + 1;
  if (launch_kernel(function, 1, 1, 1, (unsigned)strtoul(threads, NULL, 10), 1, 1, 0, NULL, arguments, NULL) ||
      synchronize())
    abort();
  printf("scaled: %g %g %g %g\n", values[0], values[1], values[2], values[3]);
}

int main(int argc, char** argv) {
  gpukern_cache* cache;
  gpukern_bundle* bundle;
  gpukern_request* request;
  check(gpukern_cache_open(NULL, &cache));
  check(gpukern_bundle_open(argc > 1 ? argv[1] : "app.gpkb", &bundle));
  check(gpukern_request_from_bundle(bundle, "scale", &request));
  check(gpukern_request_set(request, "T", "f32"));
  check(gpukern_request_set(request, "FACTOR", "3"));

  gpukern_result* result;
  check(gpukern_get(cache, request, "sm_80", &result));
  printf("%s: %zu bytes\n", gpukern_result_arch(result), gpukern_result_image_size(result));
  gpukern_result_destroy(result);

  int devices;
  if (gpukern_device_count(&devices) == GPUKERN_OK) {
    const gpukern_module* module;
    check(gpukern_load(cache, request, 0, &module));
    launch(module);
  } else {
    printf("no launch: %s\n", gpukern_last_error());
  }

  gpukern_request_destroy(request);
  gpukern_bundle_close(bundle);
  gpukern_cache_close(cache);
  return 0;
}
