// The result for a query: for one target, or the best that a GPU can run.
#pragma once

#include <functional>
#include <vector>

#include "backend/backend.h"
#include "gpu/platform.h"
#include "loader/query.h"

namespace gpukern {

// An answer that is still to be fetched, so that one in memory can serve instead.
struct PendingResult {
  Digest identity;  // Equal for queries that come to the same request, folders and budget, or the same image.
  std::function<Result()> get;  // As Backend::get. It refers to the backend and the query.
};

PendingResult resolve(Backend& backend, const Query& query, Target target);

// A bundle gives its best image that runs. Any other query gives the cubin for the GPU, or failing that the best target
// that the manifest allows and an NVRTC here builds, whatever else is cached. Only where no NVRTC builds any does the
// same variant serve for whichever target is cached. If nothing fits, the error names the architecture or the driver.
PendingResult resolve(Backend& backend, const Query& query, const Platform& platform);

// Returns every target that the GPU can run, of the architectures that NVRTC is known to build. The best comes first.
std::vector<Target> runnable_targets(const Platform& platform);

}  // namespace gpukern
