#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/action.h"
#include "base/digest.h"
#include "tools/jitlink/inputs.h"

namespace gpukern {

// The most that each kernel of a program may use, by the name of the figure. See Resources::figures().
using Budget = std::map<std::string, std::uint32_t, std::less<>>;

// Code that is compiled already, and is to be linked. It is read once and shared by all variants.
struct CompiledFile {
  jitlink::InputType type = jitlink::InputType::any;
  std::string bytes;
  Digest digest;

  // Throws as jitlink::checked_type_of() does.
  static std::shared_ptr<const CompiledFile> of(const std::string& path, std::string bytes);
};

// One input of a link. It has either a compile or a file.
struct Unit {
  std::string path;
  std::optional<Action> compile;
  std::shared_ptr<const CompiledFile> file;
};

// What a user asks for: an action, and the budget that its kernels must keep. The action of a link has no inputs yet,
// since those are what its units give.
struct Request : Action {
  Budget budget;
  std::vector<Unit> units;

  bool is_link() const { return !units.empty(); }
};

}  // namespace gpukern
