#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>

#include "cache/cache.h"
#include "cache/local/disk_storage.h"

namespace gpukern {

// Results that must stay: for each key, the dependencies of its candidates that are in use.
using Pins = std::map<Digest, std::set<Digest>>;

struct TrimPolicy {
  std::uint64_t max_bytes = std::numeric_limits<std::uint64_t>::max();
  std::optional<Seconds> max_idle;
  Pins pins;
};

struct Trimmed {
  CacheSize before;
  CacheSize after;  // Over the limit only if the pinned results are.
};

// Removes what killed processes left, what has been idle too long, and then what was used least recently until the rest
// fits. It also sets the ledger's size. Safe while others read and write; `writers` is what hold_off_writers gave.
// Throws a machine error if a file cannot be removed.
Trimmed trim_cache(DiskStorage& storage, const TrimPolicy& policy, const Lock& writers);

// The folder of a cache in which an interrupted `tune` keeps its trials, each log under a digest.
constexpr const char* kTrialLogFolder = "unfinished-tuning";

// Removes every result, those logs, and the statistics. Throws as trim_cache does.
Trimmed clear_cache(DiskStorage& storage);

// How long a trim waits for writers and for another trim, before it goes on without the lock.
constexpr Seconds kTrimPatience{60};

}  // namespace gpukern
