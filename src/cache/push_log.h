// A push log keeps pushers from losing each other's candidates. Some remotes can neither lock an entry nor replace it
// on a condition. There, a slow pusher can write over an entry that another has extended since, even after the other
// has ended. So each version of the entry also goes to a numbered file that only one pusher can ever write, and a
// reader that finds nothing in the entry looks at the last of those.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cache/cache.h"

namespace gpukern {

// Merges `addition` into the entry of `key`. Once this has returned, no other pusher can make read_with_log lose it,
// whatever the storage offers. Throws a machine error if the push fails.
void push_entry(Cache& remote, const Digest& key, const Entry& addition);

// Returns the entry of `key`, with any candidates that only its log still has. Returns nothing if neither has any.
std::optional<Entry> read_with_log(const Cache& remote, const Digest& key);

// Returns the name of the log that a key or a log's file belongs to. It is the part that all their names have in
// common.
Digest log_of(const Digest& key_or_file);

// Returns the last version of the entry in `log`, or an empty entry if there is none. `log` holds the files of one log,
// in the order of their names.
Entry last_version(const Cache& cache, std::span<const StoredFile> log);

// A storage whose entries are what read_with_log gives. It is only for reading.
class LogReader : public Storage {
 public:
  explicit LogReader(const Cache& remote) : remote_(remote) {}

  std::optional<std::string> get(Section section, const Digest& name) const override;
  void put(Section /*section*/, const Digest& /*name*/, std::string_view /*bytes*/) override {}
  std::vector<StoredFile> list(Section /*section*/, std::string_view /*hex_prefix*/) const override { return {}; }
  Lock lock(const Digest& /*name*/, Seconds /*patience*/) override { return Lock(); }

 private:
  const Cache& remote_;
};

}  // namespace gpukern
