#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>

#include "store/ledger.h"
#include "store/trim.h"

namespace gpukern {

// Keeps a cache's statistics, its order of use and its size limit while one process uses it. A hit costs a new time on
// its entry and at most one append to the ledger. Safe to call from many threads.
class Upkeep {
 public:
  // Whether what this process has used is exempt from its own trims.
  enum class OwnResults { expendable, pinned };

  Upkeep(DiskStorage& storage, std::uint64_t max_bytes, OwnResults own_results)
      : storage_(storage), max_bytes_(max_bytes), own_results_(own_results) {}
  Upkeep(const Upkeep&) = delete;
  Upkeep& operator=(const Upkeep&) = delete;
  ~Upkeep();

  // The candidate of `key` that has these dependencies has been read, or is about to be written.
  void note_use(const Digest& key, const Digest& dependencies);

  void count(const Usage& change);

  // What has been counted goes to the ledger now, for an owner that is never destroyed.
  void write_counts();

  // For after a write: trims if the ledger says so. False if the pinned results alone pass the limit. Throws a machine
  // error if the cache cannot be trimmed.
  bool keep_limit();

  // Throws an input error if pinned results of one key have pushed each other out of its entry.
  void refuse_crowded_entries();

  // Whether the cache exists, and this user may change it.
  bool may_trim() const;

 private:
  std::uint64_t flush();
  void flush_and_fold_at(std::uint64_t most_bytes);
  bool is_within_limit(const Ledger::Totals& totals) const;

  DiskStorage& storage_;
  const std::uint64_t max_bytes_;
  const OwnResults own_results_;
  const Ledger ledger_{storage_.folder()};

  std::mutex mutex_;
  Usage unwritten_;
  std::chrono::steady_clock::time_point next_flush_;
  Pins pins_;
};

}  // namespace gpukern
