// gpukern-ledger = record+
// record         = is_measured bytes hits remote_hits misses saved_ms XXH3-128(those six)
//
// Each number is 64 bits, signed and little-endian. A record never straddles a page or a block, so a killed process or
// a full disk leaves all of it or none. Its bytes are a change, unless it is the first and is measured.
#include "cache/local/ledger.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <optional>

#include "base/digest.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/units.h"

namespace gpukern {
namespace {

// This is far more than a ledger ever grows to.
constexpr std::uint64_t kMostBytes = 16 * kMebibyte;

struct Record {
  std::int64_t is_measured = 0;
  Usage usage;
  Digest checksum;

  Digest expected_checksum() const {
    return Digest::of({reinterpret_cast<const char*>(this), offsetof(Record, checksum)});
  }
};
static_assert(sizeof(Record) == Ledger::kRecordBytes && std::endian::native == std::endian::little);

std::string record_of(const Usage& usage, bool is_measured) {
  Record record{is_measured ? 1 : 0, usage};
  record.checksum = record.expected_checksum();
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

Ledger::Totals sum_of(std::string_view records) {
  Ledger::Totals totals{.is_damaged = records.empty() || records.size() % sizeof(Record) != 0,
                        .file_bytes = records.size()};
  for (; records.size() >= sizeof(Record); records.remove_prefix(sizeof(Record))) {
    Record record;
    std::memcpy(&record, records.data(), sizeof record);
    if (record.checksum != record.expected_checksum()) {
      totals.is_damaged = true;
      continue;
    }
    totals.usage += record.usage;
    totals.knows_size |= record.is_measured != 0;
  }
  totals.knows_size &= !totals.is_damaged;
  return totals;
}

bool try_replace(const std::string& path, std::string_view bytes) {
  try {
    replace_file(path, bytes, ErrorKind::machine);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Descriptor open_to_append(const std::string& path) {
  return Descriptor::open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOFOLLOW);
}

void fold_file(const std::string& path, std::optional<std::uint64_t> measured_bytes) {
  const Descriptor old = Descriptor::open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  Ledger::Totals totals = sum_of(old.read_all(kMostBytes).value_or(""));
  if (measured_bytes) totals.usage.bytes = static_cast<std::int64_t>(*measured_bytes);
  if (!try_replace(path, record_of(totals.usage, measured_bytes || totals.knows_size))) return;
  // Hits do not wait for a fold, so they may have appended to the old file meanwhile.
  const Usage late = sum_of(old.read_all(kMostBytes).value_or("")).usage;
  if (late != Usage{}) open_to_append(path).write_all(record_of(late, /*is_measured=*/false));
}

}  // namespace

Usage& Usage::operator+=(const Usage& more) {
  for (const auto field : {&Usage::bytes, &Usage::hits, &Usage::remote_hits, &Usage::misses, &Usage::saved_ms})
    this->*field += more.*field;
  return *this;
}

Ledger::Ledger(const std::string& folder) : path_(folder.empty() ? "" : join_path(folder, kFileName)) {}

std::uint64_t Ledger::append(const Usage& change) const {
  if (path_.empty()) return 0;
  const std::string record = record_of(change, /*is_measured=*/false);
  const Descriptor file = open_to_append(path_);
  if (!file && errno == EACCES) {
    // Another user wrote it last, under a stricter umask.
    const std::string records = try_read_file(path_, kMostBytes).value_or("") + record;
    return try_replace(path_, records) ? records.size() : 0;
  }
  if (!file) return errno == ENOENT && is_folder(folder_of(path_)) && try_replace(path_, record) ? record.size() : 0;
  return file.write_all(record) ? std::max<off_t>(::lseek(file.number(), 0, SEEK_CUR), 0) : 0;
}

Ledger::Totals Ledger::read() const {
  const auto records = try_read_file(path_, kMostBytes);
  return records ? sum_of(*records) : Totals{};
}

void Ledger::fold() const { fold_file(path_, std::nullopt); }

void Ledger::fold_with_size(std::uint64_t measured_bytes) const { fold_file(path_, measured_bytes); }

void Ledger::erase() const { ::unlink(path_.c_str()); }

}  // namespace gpukern
