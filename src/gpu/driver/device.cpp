#include "gpu/driver/device.h"

#include <fmt/core.h>

#include <array>

#include "base/error.h"
#include "base/strings.h"
#include "base/toolchain.h"
#include "gpu/driver/api.h"

namespace gpukern {
namespace {

Device describe_device(int index) {
  constexpr std::string_view action = "read a GPU's properties";
  CUdevice handle = 0;
  check(driver().device_get(&handle, index), action);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(driver().device_get_attribute(&value, which, handle), action);
    return value;
  };
  std::array<char, 256> name{};
  check(driver().device_get_name(name.data(), name.size() - 1, handle), action);
  std::array<char, 32> bus_id{};
  check(driver().device_get_pci_bus_id(bus_id.data(), bus_id.size() - 1, handle), action);
  std::size_t memory_bytes = 0;
  check(driver().device_total_mem(&memory_bytes, handle), action);
  // The memory transfers on both edges of its clock.
  const double transfers_per_second = 2e3 * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);

  return {
      .index = index,
      .name = name.data(),
      .arch = {10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
               attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)},
      .pci_bus_id = bus_id.data(),
      .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
      .memory_bytes = memory_bytes,
      .l2_bytes = static_cast<std::uint64_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
      .peak_bytes_per_second = transfers_per_second * attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8,
      .warp_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
      .max_threads_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .max_threads_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
      .max_blocks_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
      .registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
      .registers_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
      .shared_bytes_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
      .shared_bytes_per_block_opt_in = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .shared_bytes_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
  };
}

unsigned limit_of(const Device& device, CUdevice_attribute which) {
  constexpr std::string_view action = "read a GPU's launch limits";
  CUdevice handle = 0;
  check(driver().device_get(&handle, device.index), action);
  int value = 0;
  check(driver().device_get_attribute(&value, which, handle), action);
  return value;
}

}  // namespace

double peak_flops_per_second(const Device& device) {
  const int lanes = device.arch.number <= 80 ? 64 : 128;
  return 2e3 * device.clock_khz * lanes * device.multiprocessors;
}

int count_devices() {
  int count = 0;
  check(driver().device_get_count(&count), "count the GPUs");
  if (count == 0) throw Error(ErrorKind::machine, "the NVIDIA driver lists no GPU", "check that nvidia-smi lists one");
  return count;
}

std::vector<Device> list_devices() {
  const int count = count_devices();
  std::vector<Device> devices;
  devices.reserve(count);
  for (int index = 0; index < count; ++index) devices.push_back(describe_device(index));
  return devices;
}

Device find_device(int index) {
  if (index >= 0 && index < count_devices()) return describe_device(index);
  std::vector<std::string> choices;
  for (const Device& device : list_devices()) {
    choices.push_back(fmt::format("{} ({})", device.index, device.name));
  }
  throw Error(ErrorKind::machine, fmt::format("there is no GPU {}", index), "choose from " + join(choices, ", "));
}

int driver_release() {
  int release = 0;
  check(driver().driver_get_version(&release), "read the driver's version");
  return release;
}

std::string driver_version() { return release_name(driver_release()); }

std::array<unsigned, 3> largest_block(const Device& device) {
  return {limit_of(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), limit_of(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
          limit_of(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
}

std::array<unsigned, 3> largest_grid(const Device& device) {
  return {limit_of(device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), limit_of(device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
          limit_of(device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
}

}  // namespace gpukern
