#pragma once

#include <optional>
#include <vector>

#include "engine/compiler.h"
#include "engine/warnings.h"
#include "spec/arch_list.h"

namespace gpukern {

// What a command says about targets.
struct TargetChoice {
  std::optional<ArchList> arch;
  std::optional<Output> emit;       // Overrules every prefix.
  Output unprefixed = Output::ptx;  // For a form such as 80 or all.
  bool is_fat_binary = false;       // The images of each variant will be put together.
};

// The targets of a kernel that is limited to `limit`, if to anything, in ascending order. Throws if an architecture
// that was named cannot be built.
std::vector<Target> resolve_targets(const TargetChoice& choice, const std::optional<ArchList>& limit,
                                    Compiler& compiler, Warnings& warnings);

// Whether a GPU of that architecture can run the target's code.
bool runs_on(Target target, Arch gpu);

}  // namespace gpukern
