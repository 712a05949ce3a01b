// The result for a query: for one target, or the best that a GPU can run.
#pragma once

#include "engine/backend.h"
#include "engine/platform.h"
#include "engine/query.h"

namespace gpukern {

// As Engine::get.
Result answer(Backend& backend, const Query& query, Target target);

// The exact cubin, else a compatible cubin, else PTX that the driver can load, else a compile. Throws a machine error
// that names the architecture or the driver if nothing fits and nothing can be compiled.
Result answer(Backend& backend, const Query& query, const Platform& platform);

// Equal for queries that come to the same request for the best target, from the same folders.
Digest identity_of(const Query& query, const Platform& platform);

}  // namespace gpukern
