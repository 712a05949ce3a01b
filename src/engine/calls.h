// The result for an application's own call of NVRTC: that of the least exposed request that is exact.
#pragma once

#include <optional>

#include "engine/engine.h"
#include "spec/call.h"

namespace gpukern {

struct CallResult {
  Result result;  // As the cache holds it; see with_own_names. If it is uncacheable, it may not be what NVRTC gives.
  Request request;
  Exposure exposure = Exposure::nothing;
};

// As the engine's. `compiler` is as in a Request.
CallResult look_up_call(Engine& engine, const Call& call, const std::optional<Digest>& compiler, Snapshot& snapshot);
CallResult get_call(Engine& engine, const Call& call, const std::optional<Digest>& compiler, Snapshot& snapshot);

}  // namespace gpukern
