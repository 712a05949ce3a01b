// A manifest's `launch` field, which says how to run its kernel.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/action.h"
#include "expr/json_field.h"
#include "expr/value.h"
#include "gpu/launch.h"
#include "manifest/parameter.h"

namespace gpukern {

// The names that a launch's expressions and placeholders may use.
using Scope = std::map<std::string, Value>;

// A variant's parameters, and where they leave these names free: `arch`, `multiprocessors` and `size`.
Scope launch_scope(const std::vector<Parameter>& parameters, const Params& variant, int arch, int multiprocessors,
                   std::optional<std::uint64_t> size);

struct Launch {
  std::vector<std::uint64_t> sizes;
  std::set<std::string> keys;                       // The names that it uses.
  std::function<LaunchCase(const Scope&)> resolve;  // Throws an input error that names the field.
};

// Its paths start from `folder`. The files are not opened yet.
std::shared_ptr<const Launch> read_launch(const JsonField& launch, const std::string& folder);

}  // namespace gpukern
