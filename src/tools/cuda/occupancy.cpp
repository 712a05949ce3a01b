#include "tools/cuda/occupancy.h"

#include <cuda_occupancy.h>

#include <algorithm>
#include <array>

namespace gpukern {
namespace {

constexpr int kWarpSize = 32;
constexpr int kLargestBlock = 1024;
constexpr std::size_t kKibibyte = 1024;

// The limits of one multiprocessor, from the CUDA Programming Guide's table of technical specifications. NVIDIA's
// occupancy calculator knows the rest.
struct Limits {
  int arch;
  int threads;
  std::size_t shared_kibibytes;
  // This is set only for a chip that the calculator of CUDA 13.0 lacks, which is then taken for its family's first.
  int blocks = 0;
};

constexpr std::array<Limits, 16> kLimits{{
    {70, 2048, 96},
    {72, 2048, 96},
    {75, 1024, 64},
    {80, 2048, 164},
    {86, 1536, 100},
    {87, 1536, 164},
    {88, 1536, 100},
    {89, 1536, 100},
    {90, 2048, 228},
    {100, 2048, 228},
    {101, 1536, 228},
    {103, 2048, 228},
    {107, 1024, 228, 16},
    {110, 1536, 228},
    {120, 1536, 100},
    {121, 1536, 100},
}};

cudaOccDeviceProp device_for(const Limits& limits) {
  cudaOccDeviceProp device;
  device.computeMajor = limits.arch / 10;
  device.computeMinor = limits.blocks > 0 ? 0 : limits.arch % 10;
  device.maxThreadsPerBlock = kLargestBlock;
  device.maxThreadsPerMultiprocessor = limits.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = kWarpSize;
  device.numSms = 1;
  device.sharedMemPerBlock = 48 * kKibibyte;
  device.sharedMemPerMultiprocessor = limits.shared_kibibytes * kKibibyte;
  device.reservedSharedMemPerBlock = limits.arch >= 80 ? kKibibyte : 0;
  device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
  return device;
}

// The result's limitingFactors will not do, as they keep the limits that held before the barriers were counted.
const char* tightest_limit(const cudaOccResult& result, int blocks) {
  if (result.blockLimitWarps == blocks) return "threads";
  if (result.blockLimitRegs == blocks) return "registers";
  if (result.blockLimitSharedMem == blocks) return "shared memory";
  return result.blockLimitBarriers == blocks && blocks < result.blockLimitBlocks ? "barriers" : "blocks";
}

}  // namespace

std::optional<Occupancy> theoretical_occupancy(const Kernel& kernel, Arch arch) {
  const auto limits = std::ranges::find(kLimits, arch.number, &Limits::arch);
  if (!kernel.resources || limits == kLimits.end()) return std::nullopt;

  const cudaOccDeviceProp device = device_for(*limits);
  const cudaOccDeviceState state;
  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = kLargestBlock;
  function.numRegs = static_cast<int>(kernel.resources->registers);
  function.sharedSizeBytes = kernel.resources->shared_bytes;
  function.numBlockBarriers = static_cast<int>(kernel.resources->barriers);

  const int bound = static_cast<int>(std::min<std::uint32_t>(kernel.max_threads, kLargestBlock));
  std::optional<Occupancy> best;
  for (int size = bound > 0 ? bound : kWarpSize; size <= (bound > 0 ? bound : kLargestBlock); size += kWarpSize) {
    cudaOccResult result{};
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, size, 0) != CUDA_OCC_SUCCESS) {
      return std::nullopt;
    }
    int blocks = result.activeBlocksPerMultiprocessor;
    if (limits->blocks > 0) {
      blocks = std::min(blocks, limits->blocks);
      // Every chip has a barrier for each block. How many more this one has is not published.
      if (bound > 0 && blocks * function.numBlockBarriers > limits->blocks) return std::nullopt;
    }
    const int warps = blocks * ((size + kWarpSize - 1) / kWarpSize);
    const double fraction = static_cast<double>(warps) * kWarpSize / limits->threads;
    if (!best || fraction >= best->fraction) best = {fraction, size, blocks, tightest_limit(result, blocks)};
  }
  return best;
}

}  // namespace gpukern
