// Reads and changes the tuning file on behalf of `tune`. Each family here must have the command line as its last layer.
#pragma once

#include <cstdint>
#include <map>

#include "backend/backend.h"
#include "base/action.h"
#include "manifest/family.h"
#include "tune/choices/tuning_file.h"

namespace gpukern {

// Returns, by size, the variants that are stored for the kernel, problem and device of `work`. A choice counts if it is
// valid with the command's options, whatever values the command gives to the tuned parameters.
std::map<std::uint64_t, Params> stored_variants(const StoredChoice& work, const Family& family, Backend& backend);

// Stores the choice, removes the void ones for its problem and device, and returns whether it stored it. A choice that
// holds only with the command's options gets a warning, and never replaces one that is valid for the manifest alone.
bool store_choice(StoredChoice choice, const Family& family, Backend& backend);

}  // namespace gpukern
