#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cache/local/disk_storage.h"

namespace gpukern {

struct Damage {
  std::string path;
  std::string problem;
};

struct Verified {
  std::uint64_t files = 0;
  std::vector<Damage> damage;
  std::uint64_t secret = 0;  // Of those, the files that this user may not read, which a repair leaves.
};

// Reads every file of the cache, and writes nothing. What others change meanwhile is not taken for damage.
Verified verify_cache(DiskStorage& storage, unsigned threads);

// The same, but removes what is damaged, and moves misplaced_files aside. An entry keeps the candidates that are whole.
// Throws a machine error.
Verified repair_cache(DiskStorage& storage, unsigned threads);

}  // namespace gpukern
