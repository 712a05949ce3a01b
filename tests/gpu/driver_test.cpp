#include <doctest/doctest.h>

#include "base/strings.h"
#include "gpu/driver/api.h"
#include "gpu/timing/throttle.h"

namespace gpukern {

TEST_CASE("the driver's results blame the kernel or the machine") {
  const auto error_for = [](int result) { return driver_error(static_cast<CUresult>(result), "why", "do it"); };
  for (const int fault : {700, 702, 710, 714, 715, 716, 717, 718, 719, 721}) {
    CHECK(error_for(fault).kind() == ErrorKind::kernel);
    CHECK(error_for(fault).cause() == "the kernel faulted: why");
  }
  CHECK(error_for(CUDA_ERROR_INVALID_PTX).kind() == ErrorKind::kernel);
  CHECK(error_for(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES).kind() == ErrorKind::kernel);
  CHECK(error_for(CUDA_ERROR_INVALID_CLUSTER_SIZE).kind() == ErrorKind::kernel);
  CHECK(launch_error(CUDA_ERROR_INVALID_VALUE, "why").kind() == ErrorKind::kernel);
  CHECK(launch_error(CUDA_ERROR_INVALID_HANDLE, "why").kind() == ErrorKind::input);
  CHECK(error_for(CUDA_ERROR_OUT_OF_MEMORY).kind() == ErrorKind::machine);
  CHECK(error_for(CUDA_ERROR_UNSUPPORTED_PTX_VERSION).kind() == ErrorKind::machine);
  CHECK(error_for(CUDA_ERROR_ECC_UNCORRECTABLE).cause_and_fix() == "cannot do it: why");
  CHECK(contains(error_for(CUDA_ERROR_JIT_COMPILER_NOT_FOUND).fix(), "cubin"));
}

// tests/on_gpu/timer_test.cpp asks the real one.
TEST_CASE("throttling is read from an old NVML and a new one, which is then shut down") {
  for (const char* const path : {GPUKERN_OLD_NVML, GPUKERN_NEW_NVML}) {
    int (*count_users)() = nullptr;
    const SharedLibrary nvml(path, "");
    nvml.bind(count_users, "count_users");
    {
      const ThrottleSensor sensor({.pci_bus_id = "0000:01:00.0"}, path);
      CHECK(ThrottleSensor::describe(sensor.read()) == std::vector<std::string>{"power cap"});
      CHECK(!ThrottleSensor::describe(ThrottleSensor({}, path).read()));
      CHECK(count_users() == 1);
    }
    CHECK(count_users() == 0);
  }
  CHECK(!ThrottleSensor::describe(ThrottleSensor({}, "libabsent.so").read()));
}

}  // namespace gpukern
