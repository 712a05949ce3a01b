// Which of a command's kernels can run on a GPU, and how each is launched there.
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

// Those with a launch; the others get a warning. Throws an input error if there is none, or if two have one name.
std::vector<Family> launchable_families(std::vector<Family> families, Warnings& warnings);

// The device's own architecture, or else the newest of those that were named that it runs.
std::optional<Target> target_on(const Device& device, TargetOptions options, const Family& family,
                                Toolchains& compilers, Warnings& warnings);

Error no_launch_for(const Device& device);

// Not yet built. `recipe` must have a launch, and a size that it cannot take is the subject's failure.
KernelCase kernel_case(const std::string& name, const Params& variant, const Recipe& recipe, const Device& device,
                       std::optional<std::uint64_t> size);

// Those that were asked for, or else the launch's, or else one that is no size.
std::vector<std::optional<std::uint64_t>> sizes_for(const Launch& launch, const std::vector<std::uint64_t>& asked);

}  // namespace gpukern
