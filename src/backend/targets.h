#pragma once

#include <optional>
#include <vector>

#include "backend/arch_list.h"
#include "base/toolchain.h"
#include "base/warnings.h"

namespace gpukern {

// What a command says about targets.
struct TargetOptions {
  std::optional<ArchList> arch;
  std::optional<OutputKind> emit;           // Overrules every prefix.
  OutputKind unprefixed = OutputKind::ptx;  // For a form such as 80 or all.
  bool is_fat_binary = false;               // The images of each variant will be put together.
};

// The targets of a kernel that is limited to `limit`, if to anything, in ascending order. Throws if an architecture
// that was named cannot be built.
std::vector<Target> resolve_targets(const TargetOptions& options, const std::optional<ArchList>& limit,
                                    Toolchains& compilers, Warnings& warnings);

}  // namespace gpukern
