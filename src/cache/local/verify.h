// Finds the damaged files in a local cache, and repairs it.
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
  std::uint64_t secret = 0;  // This many items of `damage` are files that this user may not read. A repair leaves them.
};

// Reads every file of the cache, and returns the damage. It writes nothing. What others change meanwhile is not taken
// for damage.
Verified verify_cache(DiskStorage& storage, unsigned threads);

// Does what verify_cache does, but also removes what is damaged, and moves each MisplacedFile aside. An entry keeps the
// candidates that are whole. Throws a machine error if the cache cannot be changed.
Verified repair_cache(DiskStorage& storage, unsigned threads);

}  // namespace gpukern
