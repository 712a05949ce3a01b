// Prints what `inspect` tells of the machine, the built-in kernels and the cache, as text or as JSON.
#pragma once

#include <string>
#include <vector>

#include "base/toolchain.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "gpu/driver/device.h"
#include "ops/inspect.h"

namespace gpukern {

void print_toolchains(Console& console, const ops::ToolchainListing& listing);
void print_builtins(Console& console);
void print_cache_entries(Console& console, const ops::CacheListing& listing, const std::string& folder);

Json device_json(const Device& device);

// Throws a machine error if there is no GPU.
void print_devices(Console& console);

}  // namespace gpukern
