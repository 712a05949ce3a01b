#include "cache/local/upkeep.h"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"

namespace gpukern {
namespace {

// Writers fold the ledger early, so a hit has to fold it only in a cache where nothing is ever stored.
constexpr std::uint64_t kWritersFoldAt = 256 * Ledger::kRecordBytes;
constexpr std::uint64_t kReadersFoldAt = 16384 * Ledger::kRecordBytes;

}  // namespace

Upkeep::~Upkeep() { flush(); }

void Upkeep::count(const Usage& change) {
  const std::lock_guard lock(mutex_);
  unwritten_ += change;
  // The counts are written every second or so, since an application may never close its cache.
  const auto now = std::chrono::steady_clock::now();
  if (now < next_flush_) return;
  next_flush_ = now + std::chrono::seconds(1);
  flush_and_fold_at(kReadersFoldAt);
}

void Upkeep::write_counts() {
  const std::lock_guard lock(mutex_);
  flush();
}

bool Upkeep::keep_limit(const Pins& pins) {
  const std::lock_guard lock(mutex_);
  flush_and_fold_at(kWritersFoldAt);
  if (is_within_limit(ledger_.read())) return true;

  const Lock writers = storage_.hold_off_writers(kTrimPatience);
  if (const Ledger::Totals totals = ledger_.read(); !totals.knows_size || totals.usage.bytes < 0)
    trim_cache(storage_, {}, writers);
  // That scan, or whoever held the lock, may have made room.
  if (is_within_limit(ledger_.read())) return true;
  // With a tenth left free, a scan is paid for by many writes.
  const TrimPolicy policy{.max_bytes = max_bytes_ - max_bytes_ / 10, .pins = pins};
  return trim_cache(storage_, policy, writers).after.bytes <= max_bytes_;
}

bool Upkeep::may_trim() const { return ::access(storage_.folder().c_str(), W_OK) == 0; }

// Returns the size of the ledger, if there was anything to write.
std::uint64_t Upkeep::flush() {
  unwritten_.bytes += storage_.take_growth();
  return unwritten_ == Usage{} ? 0 : ledger_.append(std::exchange(unwritten_, {}));
}

void Upkeep::flush_and_fold_at(std::uint64_t most_bytes) {
  const std::uint64_t ledger_bytes = flush();
  if (ledger_bytes <= most_bytes) return;
  try {
    const Lock writers = storage_.hold_off_writers(Seconds(0));
    // Where there are no locks, the ledger still must not grow for ever.
    if (writers || ledger_bytes > kReadersFoldAt) ledger_.fold();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a ledger that stays long harms no result.
  }
}

bool Upkeep::is_within_limit(const Ledger::Totals& totals) const {
  return totals.knows_size && totals.usage.bytes >= 0 && totals.usage.bytes + totals.file_bytes <= max_bytes_;
}

}  // namespace gpukern
