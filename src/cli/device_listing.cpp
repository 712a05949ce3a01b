#include "cli/device_listing.h"

#include <fmt/core.h>

#include "cli/table.h"
#include "util/units.h"

namespace gpukern {
namespace {

std::string device_text(const Device& device) {
  Table limits({"limit", "per block", "per multiprocessor"}, "lr");
  const auto numbers = [&](const char* name, int per_block, int per_multiprocessor) {
    limits.add({name, std::to_string(per_block), std::to_string(per_multiprocessor)});
  };
  numbers("threads", device.max_threads_per_block, device.max_threads_per_multiprocessor);
  numbers("registers", device.registers_per_block, device.registers_per_multiprocessor);
  limits.add({"shared memory", format_bytes(device.shared_bytes_per_block),
              format_bytes(device.shared_bytes_per_multiprocessor)});
  limits.add({"shared memory, on request", format_bytes(device.shared_bytes_per_block_opt_in)});
  limits.add({"blocks", "", std::to_string(device.max_blocks_per_multiprocessor)});
  return fmt::format(
      "GPU {}: {}, sm_{}\n"
      "  {} multiprocessors at {} MHz, {:.1f} TFLOP/s in f32 at the peak\n"
      "  {} of memory, {:.0f} GB/s at the peak; {} of L2 cache\n{}\n",
      device.index, device.name, device.arch.name(), device.multiprocessors, device.clock_khz / 1000,
      peak_flops_per_second(device) / 1e12, format_bytes(device.memory_bytes), device.peak_bytes_per_second / 1e9,
      format_bytes(device.l2_bytes), limits.text("  "));
}

}  // namespace

Json device_json(const Device& device) {
  return {{"index", device.index},
          {"name", device.name},
          {"arch", Target{device.arch, Output::cubin}.name()},
          {"pci_bus_id", device.pci_bus_id},
          {"multiprocessors", device.multiprocessors},
          {"clock_mhz", device.clock_khz / 1000},
          {"memory_bytes", device.memory_bytes},
          {"l2_bytes", device.l2_bytes},
          {"peak_gb_per_s", device.peak_bytes_per_second / 1e9},
          {"peak_gflop_per_s", peak_flops_per_second(device) / 1e9},
          {"warp_size", device.warp_size},
          {"max_threads_per_block", device.max_threads_per_block},
          {"max_threads_per_multiprocessor", device.max_threads_per_multiprocessor},
          {"max_blocks_per_multiprocessor", device.max_blocks_per_multiprocessor},
          {"registers_per_block", device.registers_per_block},
          {"registers_per_multiprocessor", device.registers_per_multiprocessor},
          {"shared_bytes_per_block", device.shared_bytes_per_block},
          {"shared_bytes_per_block_opt_in", device.shared_bytes_per_block_opt_in},
          {"shared_bytes_per_multiprocessor", device.shared_bytes_per_multiprocessor}};
}

void print_devices(Console& console) {
  Json list = Json::array();
  std::string text;
  for (const Device& device : list_devices()) {
    list.push_back(device_json(device));
    text += device_text(device);
  }
  if (console.json) return print_json(console, {{"driver", driver_version()}, {"devices", list}});
  console.print(fmt::format("{}The driver supports CUDA {}.\n", text, driver_version()));
}

}  // namespace gpukern
