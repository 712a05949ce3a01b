// Tells which of a command's kernels can run on a GPU, and how each is launched there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/targets.h"
#include "base/action.h"
#include "base/error.h"
#include "base/target.h"
#include "base/toolchain.h"
#include "base/warnings.h"
#include "gpu/bench/kernel_case.h"
#include "gpu/driver/device.h"
#include "manifest/family.h"
#include "manifest/launch/launch.h"

namespace gpukern {

// Returns the families that have a launch, and warns about the others. Throws an input error if none has a launch, or
// if two have the same name.
std::vector<Family> launchable_families(std::vector<Family> families, Warnings& warnings);

// Returns the target to build for the device. That is the device's own architecture, or if `options` name some, the
// newest of those that it can run. Returns nothing if the family has no such target.
std::optional<Target> target_on(const Device& device, TargetOptions options, const Family& family,
                                Toolchains& compilers, Warnings& warnings);

// Returns the input error that says that no kernel has a launch for the device.
Error no_launch_for(const Device& device);

// Returns the case for one variant at one size, not yet built. `recipe` must have a launch. If the launch cannot take
// the size, that is the failure of the case's subject.
KernelCase kernel_case(const std::string& name, const Params& variant, const Recipe& recipe, const Device& device,
                       std::optional<std::uint64_t> size);

// Returns the sizes that were asked for, or else those of the launch. If there are none, it returns one unset size.
std::vector<std::optional<std::uint64_t>> sizes_for(const Launch& launch, const std::vector<std::uint64_t>& asked);

}  // namespace gpukern
