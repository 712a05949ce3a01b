// Reads a manifest's `launch` field, which says how to run its kernel.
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

// The names that a launch's expressions and placeholders may use, with their values.
using Scope = std::map<std::string, Value>;

// Returns a scope with the variant's parameters. It also has `arch`, `multiprocessors` and any `size`, unless a
// parameter has taken that name.
Scope launch_scope(const std::vector<Parameter>& parameters, const Params& variant, int arch, int multiprocessors,
                   std::optional<std::uint64_t> size);

// How to run a kernel, for any variant and size.
struct Launch {
  std::vector<std::uint64_t> sizes;
  std::set<std::string> keys;                       // Its expressions and placeholders use these names.
  std::function<LaunchCase(const Scope&)> resolve;  // Throws an input error that names the field.
};

// Reads the field, and throws an input error for a mistake. Its paths start from `folder`. Their files are not opened.
std::shared_ptr<const Launch> read_launch(const JsonField& launch, const std::string& folder);

}  // namespace gpukern
