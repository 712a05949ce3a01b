#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "store/cache.h"

namespace gpukern {

struct CacheSize {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;  // Of every file, notes included.
};

CacheSize measure_cache(const Cache& cache);

struct ListedEntry {
  Digest key;
  Entry entry;
};

// The undamaged entries whose keys start with `hex_prefix`, by name, parameters and target.
std::vector<ListedEntry> list_entries(const Cache& cache, std::string_view hex_prefix);

}  // namespace gpukern
