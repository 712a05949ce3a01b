// The operation behind `gpukern compile`.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/settings.h"
#include "batch/shard.h"
#include "ops/build.h"
#include "ops/selection.h"

namespace gpukern::ops {

struct CompileOptions {
  Selection selection;
  Shard shard;
  std::string output;  // This is a file, or a folder for several results. If it is "-", the code goes to `print`.
  std::function<void(std::string_view code)> print;
  std::string depfile;
};

struct Compiled {
  Tally tally;
  std::vector<std::string> paths;    // These are the files of all shards.
  std::vector<std::string> written;  // These are the files of this shard.
};

// Gets every selected variant through the cache, and writes each to a file. A variant that fails or misses is counted,
// and does not stop the others. Any other mistake is thrown.
Compiled compile(const CompileOptions& options, const Settings& settings, Listener& listener);

}  // namespace gpukern::ops
