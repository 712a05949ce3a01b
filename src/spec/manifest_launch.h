#pragma once

#include <memory>
#include <string>

#include "spec/json_field.h"
#include "spec/launch.h"

namespace gpukern {

// A manifest's `launch` field. Its paths start from `folder`; the files are not opened.
std::shared_ptr<const Launch> read_launch(const JsonField& launch, const std::string& folder);

}  // namespace gpukern
