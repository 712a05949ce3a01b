#include <algorithm>
#include <array>
#include <mutex>

#include "api/boundary.h"
#include "api/handles.h"
#include "gpu/driver/device.h"

using namespace gpukern;
using namespace gpukern::api;

namespace {

const gpukern_module* recall(const gpukern_request& request, const gpukern_cache& cache, ContextHandle context) {
  const std::lock_guard lock(request.loaded_mutex);
  std::erase_if(request.loaded, [](const auto& loaded) { return loaded.module.expired(); });
  const auto found = std::ranges::find_if(
      request.loaded, [&](const auto& loaded) { return loaded.cache == &cache && loaded.context_id == context.id; });
  return found != request.loaded.end() ? found->module.lock().get() : nullptr;
}

const gpukern_module* load(const gpukern_request& request, const gpukern_cache& cache, ContextHandle context) {
  gpukern_cache::State& state = cache.state();
  const auto loaded = state.client.load(request.query, context);
  const std::scoped_lock lock(state.mutex, request.loaded_mutex);
  std::shared_ptr<const gpukern_module>& module = state.modules[loaded.get()];
  if (!module) module = std::make_shared<const gpukern_module>(loaded);
  request.loaded.push_back({&cache, context.id, module});
  return module.get();
}

}  // namespace

gpukern_status gpukern_device_count(int* count) {
  return giving(count, [] { return count_devices(); });
}

gpukern_status gpukern_device_limit(int device, gpukern_limit limit, uint64_t* value) {
  return giving(value, [&] {
    const Device found =
        find_device(device == GPUKERN_CURRENT_CONTEXT ? ContextHandle::current().device_index() : device);
    const auto figures = [](auto... each) { return std::array{static_cast<uint64_t>(each)...}; };
    return element_for(
        figures(found.arch.number, found.multiprocessors, found.memory_bytes, found.l2_bytes, found.warp_size,
                found.max_threads_per_block, found.max_threads_per_multiprocessor, found.max_blocks_per_multiprocessor,
                found.registers_per_block, found.registers_per_multiprocessor, found.shared_bytes_per_block,
                found.shared_bytes_per_block_opt_in, found.shared_bytes_per_multiprocessor),
        limit, "limit");
  });
}

gpukern_status gpukern_load(gpukern_cache* cache, const gpukern_request* request, int device,
                            const gpukern_module** module) {
  return giving(module, [&] {
    required(request, "request");
    const ContextHandle context = context_for(required(cache, "cache").state().client, device);
    const gpukern_module* const known = recall(*request, *cache, context);
    return known != nullptr ? known : load(*request, *cache, context);
  });
}

gpukern_status gpukern_unload(gpukern_cache* cache, const gpukern_module* module) {
  return guarded([&] {
    gpukern_cache::State& state = required(cache, "cache").state();
    const auto loaded = required(module, "module").loaded;
    state.client.forget(*loaded);
    const std::lock_guard lock(state.mutex);
    if (state.modules.erase(loaded.get()) == 0) throw Error(ErrorKind::input, "the module belongs to another cache");
  });
}

gpukern_status gpukern_module_function(const gpukern_module* module, const char* kernel, size_t dynamic_shared_bytes,
                                       CUfunc_st** function) {
  return giving(function, [&] {
    return required(module, "module").loaded->function(text_of(kernel, "kernel"), dynamic_shared_bytes).handle();
  });
}

const gpukern_result* gpukern_module_result(const gpukern_module* module) {
  return reading(module, "module", [](const auto& handle) { return &handle.result; });
}

CUctx_st* gpukern_module_context(const gpukern_module* module) {
  return reading(module, "module", [](const auto& handle) { return handle.loaded->context().address; });
}

CUmod_st* gpukern_module_handle(const gpukern_module* module) {
  return reading(module, "module", [](const auto& handle) { return handle.loaded->module().handle(); });
}
