// Chooses the image of a bundle that serves a query.
#pragma once

#include "loader/resolve.h"

namespace gpukern {

// These do what resolve() does, for a query of a bundle. They throw a miss if the bundle has nothing that fits.
PendingResult resolve_in_bundle(const Query& query, Target target);
PendingResult resolve_in_bundle(const Query& query, const Platform& platform);

// Returns whether the image is for that target, or for what a manifest's `arch` or `arch_specific` makes of it, such as
// sm_90a for sm_90.
bool can_stand_for(Target target, const BundledImage& image);

// Returns whether the GPU can run the image, and the driver can load it.
bool can_load(const Platform& platform, const BundledImage& image);

}  // namespace gpukern
