// The tuning file as `tune` reads and changes it. Each family here has its command line as its last layer.
#pragma once

#include <cstdint>
#include <map>

#include "backend/backend.h"
#include "base/action.h"
#include "manifest/family.h"
#include "tune/choices/tuning_file.h"

namespace gpukern {

// By size, the variants that are chosen for the kernel, problem and device of `work`. They hold with the command's
// options, whatever values it gives to the tuned parameters.
std::map<std::uint64_t, Params> stored_variants(const StoredChoice& work, const Family& family, Backend& backend);

// Says whether it did. No choice goes that the manifest by itself can use, unless it can use this one in its place.
bool store_choice(StoredChoice choice, const Family& family, Backend& backend);

}  // namespace gpukern
