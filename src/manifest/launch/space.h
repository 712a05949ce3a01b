#pragma once

#include <optional>

#include "expr/json_field.h"
#include "gpu/iteration_space.h"
#include "manifest/launch/fields.h"

namespace gpukern {

// The grid and block for a launch's `space` field, with its `block` field if it has one. What is wrong with them
// whatever the variant and the size is thrown at once.
Deferred<LaunchGeometry> read_space(const JsonField& space, const std::optional<JsonField>& block,
                                    LaunchFields& fields);

}  // namespace gpukern
