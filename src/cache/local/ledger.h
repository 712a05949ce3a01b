#pragma once

#include <cstdint>
#include <string>

namespace gpukern {

// What has happened to a cache, or a change to that.
struct Usage {
  std::int64_t bytes = 0;
  std::int64_t hits = 0;
  std::int64_t remote_hits = 0;  // Among the hits.
  std::int64_t misses = 0;
  std::int64_t saved_ms = 0;  // What the compiles of the hits once took.

  Usage& operator+=(const Usage& more);
  bool operator==(const Usage&) const = default;
};

// A cache's running totals, so that nobody has to scan it. Processes append to one file and take no lock. No result
// depends on it, so writes that fail are dropped.
class Ledger {
 public:
  static constexpr const char* kFileName = "gpukern-ledger";
  static constexpr std::uint64_t kRecordBytes = 64;

  struct Totals {
    Usage usage;
    bool knows_size = false;  // Its bytes start from a scan, and no record since is damaged.
    bool is_damaged = false;
    std::uint64_t file_bytes = 0;
  };

  // `folder` is a DiskStorage's.
  explicit Ledger(const std::string& folder);

  // Returns the size of the file.
  std::uint64_t append(const Usage& change) const;

  Totals read() const;

  // These replace the records with their sum, and are for whoever holds off the writers.
  void fold() const;
  void fold_with_size(std::uint64_t measured_bytes) const;
  void erase() const;

 private:
  std::string path_;
};

}  // namespace gpukern
