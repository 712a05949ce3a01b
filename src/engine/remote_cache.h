#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "engine/result.h"
#include "engine/settings.h"
#include "engine/warnings.h"
#include "store/cache.h"

namespace gpukern {

// The cache that --remote names. Whatever goes wrong with it is a warning, and a miss. Safe to call from many threads.
class RemoteCache {
 public:
  // Its look-ups mostly wait, so a batch has this many under way.
  static constexpr unsigned kLookUpsAtOnce = 64;

  // Touches neither the network nor libcurl. Throws an input error for bad credentials.
  RemoteCache(const Settings& settings, Warnings& warnings);

  const Cache& cache() const { return cache_; }

  // Sends what the remote lacks of a result, if the settings say to push. After one failure it sends no more.
  void push(const Result& result);

  // Throws a machine error if a push has failed.
  void confirm_pushed() const;

 private:
  std::string push_failure() const;

  const Settings& settings_;
  Warnings& warnings_;
  std::unique_ptr<Storage> storage_;
  Cache cache_{*storage_, Cache::Notes::dropped};

  mutable std::mutex mutex_;
  std::string push_failure_;
};

}  // namespace gpukern
