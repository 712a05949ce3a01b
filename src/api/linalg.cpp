#include <optional>

#include "api/boundary.h"
#include "api/handles.h"
#include "api/layout.h"
#include "builtins/linalg/product.h"
#include "builtins/reduce/operation.h"

using namespace gpukern;
using namespace gpukern::api;

struct gpukern_product {                  // NOLINT(readability-identifier-naming): the C interface names it.
  std::optional<PrimaryContext> primary;  // This keeps the context alive if the cache is closed.
  std::optional<gpukern_module> module;
  std::optional<Product> product;
};

namespace {

gpukern_product* create(gpukern_cache* cache, const gpukern_request* kernel, const ProductTask& task, int device) {
  ops::Client& client = required(cache, "cache").state().client;
  const Query query =
      task.variant_of(kernel != nullptr ? kernel->query : Query::of_manifest("builtin:" + task.kernel, ""));
  auto handle = std::make_unique<gpukern_product>();
  if (device != GPUKERN_CURRENT_CONTEXT) handle->primary.emplace(device);
  const ContextHandle context = context_for(client, device);
  const Device gpu = find_device(context.device_index());
  handle->module.emplace(client.load(query, context, task.suggestion_for(query, gpu)));
  handle->product.emplace(task, handle->module->loaded, gpu);
  return handle.release();
}

DeviceAddress address_of(const void* pointer) { return reinterpret_cast<DeviceAddress>(pointer); }

}  // namespace

gpukern_status gpukern_matmul_create(gpukern_cache* cache, const gpukern_request* kernel, gpukern_type type,
                                     const gpukern_layout* a, const gpukern_layout* b, const gpukern_layout* c,
                                     int device, gpukern_product** product) {
  return giving(product, [&] {
    return create(cache, kernel,
                  ProductTask::matmul(element_for(kReducibleTypes, type, "type"), tensor_of(a, "a"), tensor_of(b, "b"),
                                      tensor_of(c, "c")),
                  device);
  });
}

gpukern_status gpukern_contraction_create(gpukern_cache* cache, const gpukern_request* kernel, gpukern_type type,
                                          const char* einsum, const gpukern_layout* a, const gpukern_layout* b,
                                          const gpukern_layout* c, int device, gpukern_product** product) {
  return giving(product, [&] {
    return create(
        cache, kernel,
        ProductTask::contraction(element_for(kReducibleTypes, type, "type"), Einsum(text_of(einsum, "einsum")),
                                 tensor_of(a, "a"), tensor_of(b, "b"), tensor_of(c, "c")),
        device);
  });
}

void gpukern_product_destroy(gpukern_product* product) { delete product; }

gpukern_status gpukern_product_enqueue(const gpukern_product* product, const void* a, const void* b, void* c,
                                       CUstream_st* stream) {
  return guarded(
      [&] { required(product, "product").product->enqueue({address_of(a), address_of(b), address_of(c)}, stream); });
}

const gpukern_result* gpukern_product_result(const gpukern_product* product) {
  return reading(product, "product", [](const gpukern_product& one) { return &one.module->result; });
}
