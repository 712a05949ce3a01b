#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "cache/local/ledger.h"
#include "cache/local/trim.h"

namespace gpukern {

// Keeps a cache's statistics, its order of use and its size limit while one process uses it. A hit costs a new time on
// its entry and at most one append to the ledger. It is safe to call from many threads.
class Upkeep {
 public:
  Upkeep(DiskStorage& storage, std::uint64_t max_bytes) : storage_(storage), max_bytes_(max_bytes) {}
  Upkeep(const Upkeep&) = delete;
  Upkeep& operator=(const Upkeep&) = delete;
  ~Upkeep();

  // Makes the entry of `key` the most recently used.
  void note_use(const Digest& key) { storage_.touch(Section::entries, key); }

  // Adds to the statistics. They are written to the ledger at most once a second.
  void count(const Usage& change);

  // Writes what has been counted to the ledger at once. This is for an owner that is never destroyed.
  void write_counts();

  // Trims the cache if the ledger says that it is too large, but keeps what is pinned. Call it after a write. Returns
  // false if the pinned candidates alone pass the limit. Throws a machine error if the cache cannot be trimmed.
  bool keep_limit(const Pins& pins);

  // Returns whether the cache exists, and this user may change it.
  bool may_trim() const;

 private:
  std::uint64_t flush();
  void flush_and_fold_at(std::uint64_t most_bytes);
  bool is_within_limit(const Ledger::Totals& totals) const;

  DiskStorage& storage_;
  const std::uint64_t max_bytes_;
  const Ledger ledger_{storage_.folder()};

  std::mutex mutex_;
  Usage unwritten_;
  std::chrono::steady_clock::time_point next_flush_;
};

}  // namespace gpukern
