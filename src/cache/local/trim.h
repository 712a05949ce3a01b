// Removes files from a local cache, to make it smaller or to empty it.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>

#include "cache/cache.h"
#include "cache/local/disk_storage.h"

namespace gpukern {

// The candidates that a trim must keep. Each key leads to the blob names of those candidates' dependencies.
using Pins = std::map<Digest, std::set<Digest>>;

struct TrimPolicy {
  std::uint64_t max_bytes = std::numeric_limits<std::uint64_t>::max();
  std::optional<Seconds> max_idle;
  Pins pins;
};

struct Trimmed {
  CacheSize before;
  CacheSize after;  // This is over the limit only if the pinned candidates alone are.
};

// Removes what killed processes left, what has been idle too long, and then what was used least recently until the rest
// fits. It also sets the ledger's size. It is safe while others read and write. `writers` is the lock that
// hold_off_writers() returned. Throws a machine error if a file cannot be removed.
Trimmed trim_cache(DiskStorage& storage, const TrimPolicy& policy, const Lock& writers);

// An interrupted `tune` keeps its trials in this folder of the cache, in logs that are each named by a digest.
constexpr const char* kTrialLogFolder = "unfinished-tuning";

// Removes every stored file, the logs of trials, and the statistics. Throws as trim_cache does.
Trimmed clear_cache(DiskStorage& storage);

// A trim waits this long for writers and for another trim, and then goes on without the lock.
constexpr Seconds kTrimPatience{60};

}  // namespace gpukern
