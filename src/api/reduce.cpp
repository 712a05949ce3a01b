#include <array>
#include <cstddef>
#include <cstring>
#include <optional>

#include "api/boundary.h"
#include "api/handles.h"
#include "api/layout.h"
#include "builtins/reduce/axis_reducer.h"
#include "builtins/reduce/context_reducer.h"
#include "builtins/reduce/program.h"

using namespace gpukern;
using namespace gpukern::api;

static_assert(sizeof(gpukern_value) == sizeof(Answer) && offsetof(gpukern_value, kind) == offsetof(Answer, kind));
static_assert(GPUKERN_STATS_LENGTH == answer_count(Operation::stats));

struct gpukern_reducer {                  // NOLINT(readability-identifier-naming): the C interface names it.
  std::optional<PrimaryContext> primary;  // This keeps the context alive if the cache is closed.
  std::optional<ContextReducer> reducer;
};

struct gpukern_axis_reducer {  // NOLINT(readability-identifier-naming): the C interface names it.
  std::optional<PrimaryContext> primary;
  std::optional<AxisReducer> reducer;
};

namespace {

gpukern_reducer* create(gpukern_cache* cache, Query query, const gpukern_operation& operation, const gpukern_type& type,
                        int device) {
  const Reduction reduction{element_for(kOperations, operation, "operation"),
                            element_for(kReducibleTypes, type, "type")};
  ops::Client& client = required(cache, "cache").state().client;
  auto handle = std::make_unique<gpukern_reducer>();
  if (device != GPUKERN_CURRENT_CONTEXT) handle->primary.emplace(device);
  handle->reducer.emplace(reduction,
                          client.load(variant_for(reduction, std::move(query)), context_for(client, device)));
  return handle.release();
}

}  // namespace

gpukern_status gpukern_reducer_create(gpukern_cache* cache, gpukern_operation operation, gpukern_type type, int device,
                                      gpukern_reducer** reducer) {
  return giving(reducer, [&] { return create(cache, builtin_reduce(), operation, type, device); });
}

gpukern_status gpukern_reducer_from_bundle(gpukern_cache* cache, const gpukern_bundle* bundle,
                                           gpukern_operation operation, gpukern_type type, int device,
                                           gpukern_reducer** reducer) {
  return giving(reducer, [&] {
    return create(cache, Query::of_bundle(required(bundle, "bundle").bundle, "reduce"), operation, type, device);
  });
}

void gpukern_reducer_destroy(gpukern_reducer* reducer) { delete reducer; }

gpukern_status gpukern_reduce_device(gpukern_reducer* reducer, const void* input, uint64_t length, uint64_t ddof,
                                     gpukern_value* values, CUstream_st* stream) {
  return guarded([&] {
    const ReduceCall call{reinterpret_cast<DeviceAddress>(input), length,
                          reinterpret_cast<DeviceAddress>(&required(values, "values")), ddof};
    required(reducer, "reducer").reducer->enqueue(call, stream);
  });
}

gpukern_status gpukern_reduce_host(gpukern_reducer* reducer, const void* input, uint64_t length, uint64_t ddof,
                                   gpukern_value* values) {
  return guarded([&] {
    required(values, "values") = {};
    ContextReducer& chosen = *required(reducer, "reducer").reducer;
    const std::size_t bytes = answer_count(chosen.reduction().operation) * sizeof(gpukern_value);
    std::memset(values, 0, bytes);
    std::memcpy(values, chosen.reduce_host(input, length, ddof).data(), bytes);
  });
}

gpukern_status gpukern_axis_reducer_create(gpukern_cache* cache, const gpukern_bundle* bundle,
                                           gpukern_operation operation, gpukern_type type, const gpukern_layout* matrix,
                                           int axis, gpukern_type answer_type, int device,
                                           gpukern_axis_reducer** reducer) {
  return giving(reducer, [&] {
    const Reduction reduction{element_for(kOperations, operation, "operation"),
                              element_for(kReducibleTypes, type, "type")};
    const AxisTask task = AxisTask::of(reduction, tensor_of(matrix, "matrix"), axis,
                                       element_for(kReducibleTypes, answer_type, "answer_type"));
    const Query query = variant_for(reduction, bundle != nullptr ? Query::of_bundle(bundle->bundle, "axis_reduce")
                                                                 : Query::of_manifest("builtin:axis_reduce", ""));
    ops::Client& client = required(cache, "cache").state().client;
    auto handle = std::make_unique<gpukern_axis_reducer>();
    if (device != GPUKERN_CURRENT_CONTEXT) handle->primary.emplace(device);
    handle->reducer.emplace(task, client.load(query, context_for(client, device)));
    return handle.release();
  });
}

void gpukern_axis_reducer_destroy(gpukern_axis_reducer* reducer) { delete reducer; }

gpukern_status gpukern_reduce_axis(const gpukern_axis_reducer* reducer, const void* input, uint64_t ddof, void* answers,
                                   CUstream_st* stream) {
  return guarded([&] {
    required(reducer, "reducer")
        .reducer->enqueue(reinterpret_cast<DeviceAddress>(input), ddof, reinterpret_cast<DeviceAddress>(answers),
                          stream);
  });
}
