#pragma once

#include "loader/resolve.h"

namespace gpukern {

// These do what resolve() does, for a query of a bundle. What the bundle lacks is a miss.
PendingResult resolve_in_bundle(const Query& query, Target target);
PendingResult resolve_in_bundle(const Query& query, const Platform& platform);

// Whether it is for that target, or is what a manifest's `arch` or `arch_specific` makes of it: sm_90a for sm_90.
bool can_stand_for(Target target, const BundledImage& image);

// Whether the GPU runs it and the driver loads it.
bool can_load(const Platform& platform, const BundledImage& image);

}  // namespace gpukern
