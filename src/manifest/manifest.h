#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/units.h"
#include "manifest/family.h"

namespace gpukern {

constexpr std::uint64_t kMaxManifestBytes = 16 * kMebibyte;

// Reads a manifest and the sources that it names, and returns one family for each kernel. Throws an input error for a
// mistake, with the file, the place and the fix.
std::vector<Family> read_manifest(const std::string& path);

}  // namespace gpukern
