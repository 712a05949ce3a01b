#pragma once

#include <cstdint>
#include <string>

#include "base/units.h"

namespace gpukern {

// Which caches a process uses, and what it may do to them.
struct CacheSettings {
  std::string cache_folder;       // It is absolute, or empty if there is no home to put it in.
  bool cache_is_default = false;  // The user has not named the folder, so it is closed to other users.
  bool read_only = false;
  bool no_cache = false;
  std::uint64_t max_bytes = 10 * kGibibyte;

  std::string remote;  // It is an absolute folder or a URL, or empty if there is no remote.
  bool push = false;
  Seconds remote_timeout{3};
  bool allow_http_token = false;  // A token may cross a network or a proxy unencrypted.

  bool may_write() const { return !read_only && !no_cache; }
};

}  // namespace gpukern
