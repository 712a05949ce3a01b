#include "gpu/driver/module.h"

#include <fmt/core.h>

#include "base/error.h"
#include "gpu/driver/api.h"
#include "gpu/driver/context.h"

namespace gpukern {
namespace {

CUmodule load_module(const std::string& image) {
  CUmodule module = nullptr;
  check(driver().module_load_data(&module, image.c_str()), "load a compiled kernel");
  return module;
}

}  // namespace

// Drivers before 12.3 cannot capture such a launch in a graph.
bool can_start_early(Arch arch) { return arch.number >= 90 && driver_release() >= 12030; }

void Function::launch_with_addresses(LaunchShape shape, StreamHandle stream, void** arguments) const {
  const auto& [grid, block, shared_bytes, cluster, starts_early] = shape;
  if (cluster == 1 && !starts_early) {
    return check_launch(driver().launch_kernel(handle_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                               shared_bytes, stream, arguments, nullptr));
  }
  std::array<CUlaunchAttribute, 2> attributes{};
  attributes[0].id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  attributes[0].value.programmaticStreamSerializationAllowed = starts_early ? 1 : 0;
  attributes[1].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attributes[1].value.clusterDim = {cluster, 1, 1};
  const CUlaunchConfig launch{grid[0],  grid[1],      grid[2], block[0],          block[1],
                              block[2], shared_bytes, stream,  attributes.data(), cluster > 1 ? 2U : 1U};
  check_launch(driver().launch_kernel_ex(&launch, handle_, arguments, nullptr));
}

void Function::allow_shared_bytes(std::size_t dynamic_bytes) const {
  constexpr std::string_view action = "give a kernel its shared memory";
  const auto attribute = [&](CUfunction_attribute which) {
    int value = 0;
    check(driver().func_get_attribute(&value, which, handle_), action);
    return static_cast<std::size_t>(value);
  };
  if (dynamic_bytes <= attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) return;

  int limit = 0;
  check(driver().device_get_attribute(&limit, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                                      ContextHandle::current().device_index()),
        action);
  const std::size_t room = limit - attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  if (dynamic_bytes > room) {
    throw Error(
        ErrorKind::input,
        fmt::format("this GPU can give the kernel {} bytes of dynamic shared memory, not {}", room, dynamic_bytes),
        "choose a variant that needs less");
  }
  check(driver().func_set_attribute(handle_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                    static_cast<int>(dynamic_bytes)),
        action);
}

int Function::resident_blocks(int threads) const {
  int blocks = 0;
  check(driver().occupancy_max_active_blocks(&blocks, handle_, threads, 0), "work out a kernel's occupancy");
  return blocks;
}

// A GPU without clusters may refuse the question.
unsigned Function::cluster_width() const {
  int width = 0;
  const CUresult status = driver().func_get_attribute(&width, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, handle_);
  return status == CUDA_SUCCESS && width > 0 ? width : 1;
}

Module::Module(const std::string& image)
    : handle_(load_module(image), [](CUmodule module) { driver().module_unload(module); }) {}

Function Module::function(const std::string& symbol) const {
  CUfunction function = nullptr;
  check(driver().module_get_function(&function, handle_.get(), symbol.c_str()), "find the kernel " + symbol);
  return Function(function);
}

void Module::read_variable(const std::string& symbol, std::span<std::byte> destination, StreamHandle stream) const {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  const std::string action = "read the variable " + symbol;
  check(driver().module_get_global(&address, &bytes, handle_.get(), symbol.c_str()), action);
  check(bytes == destination.size() ? driver().memcpy_to_host_async(destination.data(), address, bytes, stream)
                                    : CUDA_ERROR_INVALID_VALUE,
        action);
  check(driver().stream_synchronize(stream), action);
}

}  // namespace gpukern
