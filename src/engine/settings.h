#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pool/worker.h"

namespace gpukern {

// In this variable `run` hands the default cache folder to its command, which may have another HOME. In
// GPUKERN_CACHE_DIR it would pass for a folder that the user has named.
constexpr const char* kDefaultCacheVariable = "GPUKERN_DEFAULT_CACHE_DIR";

// How the cache and the compiler are used. None of this changes what a request compiles to, but for the choice of
// NVRTC and of tuned values.
struct Settings {
  std::string cache_folder;        // Absolute; empty if there is no home to put it in.
  bool cache_is_default = false;   // The user has not named it, so it is closed to other users.
  std::vector<std::string> nvrtc;  // If any, used instead of the search.
  bool read_only = false;
  bool no_cache = false;
  bool no_compile = false;
  unsigned jobs = 1;
  bool jobs_were_chosen = false;  // Otherwise a batch runs fewer if the cgroup or the memory calls for that.
  CompileLimits limits;
  std::uint64_t max_bytes = 10 * kGibibyte;

  std::string remote;  // An absolute folder or a URL; empty if there is none.
  bool push = false;
  Seconds remote_timeout{3};
  bool allow_http_token = false;  // A token may cross a network or a proxy unencrypted.

  std::string tuning_file;  // Absolute. If empty, each manifest has its own; see choices/tuning.h.
  bool no_tuning = false;   // Stored choices are passed over.

  bool must_store = false;       // A cache that cannot be written is an error, not a warning.
  bool cubins_with_ptx = false;  // A cubin is a hit only if its PTX is too, and its result holds both.
  Kinship workers = Kinship::child;

  // The defaults, overruled by the GPUKERN_ variables. Throws an input error for a bad value.
  static Settings from_environment();

  // `name` is one of setting_table(). Throws an input error for any other, or for a bad value.
  void set(std::string_view name, std::string_view value);

  bool may_write() const { return !read_only && !no_cache; }
};

// A setting as the tool, the environment and the library all spell it.
struct SettingSpec {
  std::string_view name;        // The tool's option, without its dashes.
  const char* variable;         // Null if there is none.
  std::string_view value_name;  // Empty for a switch.
  std::string_view help;
  void (*apply)(Settings&, std::string_view value);
};

std::span<const SettingSpec> setting_table();

}  // namespace gpukern
