#pragma once

#include <optional>

#include "expr/json_field.h"
#include "gpu/iteration_space.h"
#include "manifest/launch/fields.h"

namespace gpukern {

// Reads a launch's `space` field, with its `block` field if it has one, and returns how to calculate the grid and the
// block. If the fields use no name, they are calculated at once, so that a mistake in them is thrown here.
Deferred<LaunchGeometry> read_space(const JsonField& space, const std::optional<JsonField>& block,
                                    LaunchFields& fields);

}  // namespace gpukern
