// An application in development: it reads the manifest, and compiles whatever the cache lacks.
//
//   c++ -std=c++17 from_manifest.cpp -lgpukern -o from_manifest && ./from_manifest gpukern.json
#include <dlfcn.h>
#include <gpukern/gpukern.hpp>

#include <array>
#include <iostream>
#include <numeric>

namespace {

// An application would include cuda.h and link libcuda. This one also has to start where there is no driver.
template <typename... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
  if (function(arguments...) != 0) throw std::runtime_error(std::string(name) + " failed");
}

void launch(const gpukern::Module& module) {
  float* values = nullptr;
  int count = 4;
  call_driver("cuCtxSetCurrent", module.context());
  call_driver("cuMemAllocManaged", &values, count * sizeof(float), 1);
  std::iota(values, values + count, 1.0F);

  std::array<void*, 2> arguments{static_cast<void*>(&values), &count};
  const int threads = std::stoi(module.result().param("THREADS"));
  call_driver("cuLaunchKernel", module.function("scale<float>"), 1, 1, 1, threads, 1, 1, 0, nullptr, arguments.data(),
              nullptr);
  call_driver("cuCtxSynchronize");
  std::cout << "scaled: " << values[0] << ' ' << values[1] << ' ' << values[2] << ' ' << values[3] << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const gpukern::Cache cache(
      gpukern::Settings().set_log([](gpukern_log_level, std::string_view line) { std::cerr << line << '\n'; }));
  auto request = gpukern::Request::from_manifest(argc > 1 ? argv[1] : "gpukern.json", "scale");
  request.set("T", "f32").set("FACTOR", 3);

  const gpukern::Result result = cache.get(request, "sm_80");
  std::cout << result.arch() << ": " << result.image().size() << " bytes, "
            << result.resource("scale<float>", GPUKERN_RESOURCE_REGISTERS) << " registers\n";

  if (int devices = 0; gpukern_device_count(&devices) == GPUKERN_OK) {
    launch(cache.load(request, 0));
  } else {
    std::cout << "no launch: " << gpukern_last_error() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
