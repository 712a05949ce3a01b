#include "driver/module.h"

#include "driver/api.h"

namespace gpukern {
namespace {

CUmodule load_module(const std::string& image) {
  CUmodule module = nullptr;
  check(driver().module_load_data(&module, image.c_str()), "load a compiled kernel");
  return module;
}

}  // namespace

unsigned Function::resident_blocks(unsigned threads) const {
  int blocks = 0;
  check(driver().occupancy_max_active_blocks(&blocks, handle_, static_cast<int>(threads), 0),
        "read a kernel's occupancy");
  return blocks;
}

void Function::launch_with_addresses(LaunchShape shape, StreamHandle stream, void** arguments) const {
  check(driver().launch_kernel(handle_, shape.blocks, 1, 1, shape.threads, 1, 1, 0, stream, arguments, nullptr),
        "launch a kernel");
}

Module::Module(const std::string& image)
    : handle_(load_module(image), [](CUmodule module) { driver().module_unload(module); }) {}

Function Module::function(const std::string& symbol) const {
  CUfunction function = nullptr;
  check(driver().module_get_function(&function, handle_.get(), symbol.c_str()), "find the kernel " + symbol);
  return Function(function);
}

}  // namespace gpukern
