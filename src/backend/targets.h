// Works out the targets that a list of architectures stands for on this machine.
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
  std::optional<OutputKind> emit;           // This overrules every sm_ or compute_ prefix.
  OutputKind unprefixed = OutputKind::ptx;  // This is the output for an item with no prefix, such as 80 or all.
  bool is_fat_binary = false;               // The images of each variant will be put together.
};

// Returns the targets to build a kernel for, in ascending order. `limit` lists the only architectures that the kernel
// allows, if it has such a list. Throws if an architecture that was named cannot be built.
std::vector<Target> resolve_targets(const TargetOptions& options, const std::optional<ArchList>& limit,
                                    Toolchains& compilers, Warnings& warnings);

}  // namespace gpukern
