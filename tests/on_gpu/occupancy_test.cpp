#include "tools/cuda/occupancy.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <set>

#include "backend/request.h"
#include "backend/result.h"
#include "gpu/driver/module.h"
#include "on_device.h"
#include "tools/nvrtc/actions.h"

namespace gpukern {
namespace {

// Keeps `values` floats alive at once, and `shared` bytes of shared memory.
std::string hungry_kernel(int values, int shared, int bound) {
  return fmt::format(R"(
    extern "C" __global__ void {2} k{0}_{1}_{3}(volatile float* data) {{
      __shared__ volatile char tile[{1}];
      float kept[{0}];
      for (int i = 0; i < {0}; ++i) kept[i] = data[i];
      tile[threadIdx.x % {1}] = 1;
      __syncthreads();
      for (int i = 0; i < {0}; ++i) data[i] = kept[i] + tile[0];
    }})",
                     values, shared, bound > 0 ? fmt::format("__launch_bounds__({})", bound) : "", bound);
}

TEST_CASE_FIXTURE(OnDevice, "the occupancy worked out with no GPU is the driver's" * doctest::test_suite("occupancy")) {
  Request request{{.tool = std::string(nvrtc::kCompileTool),
                   .inputs = {{"hungry.cu"}},
                   .target = {device.arch, OutputKind::cubin}}};
  for (const int values : {2, 28, 60, 150}) {
    for (const int shared : {4, 7000, 22'400, 45'600, 49'152}) {
      for (const int bound : {0, 32, 100, 256}) request.inputs[0].content += hungry_kernel(values, shared, bound);
    }
  }
  const Result result = backend.get(request);
  result.require_image();
  const Module module(result.image());

  std::set<std::string> limits;
  for (const Kernel& kernel : result.output.kernels) {
    INFO(kernel.name);
    const auto occupancy = theoretical_occupancy(kernel, device.arch);
    REQUIRE(occupancy);
    const int blocks = module.function(kernel.name).resident_blocks(occupancy->block_size);
    const int threads = blocks * ((occupancy->block_size + 31) / 32 * 32);
    CHECK(occupancy->blocks == blocks);
    CHECK(occupancy->fraction == doctest::Approx(static_cast<double>(threads) / device.max_threads_per_multiprocessor));
    limits.insert(occupancy->limited_by);
  }
  CHECK(limits.size() >= 3);
}

}  // namespace
}  // namespace gpukern
