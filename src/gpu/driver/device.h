// The GPUs of this machine, and what the driver tells about them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "base/target.h"

namespace gpukern {

// A GPU and its limits.
struct Device {
  int index = 0;  // This is its index among the visible devices, as CUDA numbers them.
  std::string name;
  Arch arch;
  std::string pci_bus_id;

  int multiprocessors = 0;
  int clock_khz = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t l2_bytes = 0;
  // This follows from the memory's clock and bus width. It is 0 if the driver does not tell them.
  double peak_bytes_per_second = 0;

  int warp_size = 0;
  int max_threads_per_block = 0;
  int max_threads_per_multiprocessor = 0;
  int max_blocks_per_multiprocessor = 0;
  int registers_per_block = 0;
  int registers_per_multiprocessor = 0;
  int shared_bytes_per_block = 0;
  int shared_bytes_per_block_opt_in = 0;
  int shared_bytes_per_multiprocessor = 0;

  static auto fields(auto& self) {
    return std::tie(self.index, self.name, self.arch, self.pci_bus_id, self.multiprocessors, self.clock_khz,
                    self.memory_bytes, self.l2_bytes, self.peak_bytes_per_second, self.warp_size,
                    self.max_threads_per_block, self.max_threads_per_multiprocessor, self.max_blocks_per_multiprocessor,
                    self.registers_per_block, self.registers_per_multiprocessor, self.shared_bytes_per_block,
                    self.shared_bytes_per_block_opt_in, self.shared_bytes_per_multiprocessor);
  }
};

// Returns the peak rate of single-precision operations at the highest clock, without tensor cores. A fused multiply-add
// counts as two.
double peak_flops_per_second(const Device& device);

// Returns at least one device. With no driver or no GPU, this and the functions below throw a machine error.
std::vector<Device> list_devices();
int count_devices();

// Returns the device with this index. If there is none, it throws a machine error that lists those that exist.
Device find_device(int index);

// Returns the newest CUDA release that the driver supports, such as "13.0".
std::string driver_version();

// Returns that release as a number, such as 13000.
int driver_release();

// These return the largest extents in x, y and z that the device accepts.
std::array<unsigned, 3> largest_block(const Device& device);
std::array<unsigned, 3> largest_grid(const Device& device);

}  // namespace gpukern
