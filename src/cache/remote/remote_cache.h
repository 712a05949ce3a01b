#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "cache/cache.h"
#include "cache/push_log.h"
#include "cache/settings.h"

namespace gpukern {

// The cache that --remote names. Whatever goes wrong with it is a warning, and a miss. It is safe to call from many
// threads.
class RemoteCache {
 public:
  // Its look-ups mostly wait, so a batch has this many under way.
  static constexpr unsigned kLookUpsAtOnce = 64;

  // Says how much time a push may spend on making sure that it arrived.
  enum class Care {
    quick,
    thorough,  // It waits ten times as long for a write, and reads each blob back.
  };

  // This does not yet touch the network. Throws an input error for bad credentials.
  RemoteCache(const CacheSettings& settings, Care care, Warnings& warnings);

  const Cache& cache() const { return cache_; }

  // Returns the same cache, with the candidates that a race between pushers has left out of an entry. It costs more
  // HTTP requests, so use it only when an entry is there and none of its candidates holds.
  const Cache& cache_with_logs() const { return cache_with_logs_; }

  using Addition = StoredForm::Addition;

  // Returns whether the settings say to push, and no push has failed. Call push() and confirm() only if so.
  bool is_pushing() const;

  // Sends whatever part of `form` the remote lacks.
  void push(const StoredForm& form);

  // Checks that the remote still has these, and sends again from the local cache any that a trim has taken.
  void confirm(const std::vector<Addition>& additions);

  // Returns why a push or a confirmation failed, or an empty text if none has.
  std::string push_failure() const;

 private:
  // What this process knows of a blob on the remote. Variants share blobs, and each must be sent only once.
  struct KnownBlob {
    std::mutex mutex;
    bool is_intact = false;
    FileTime written;
  };

  void send(const Addition& addition, const std::map<Digest, std::string>& blobs);
  void send_blob(const Digest& name, const std::string& content, bool is_for_new_entry);
  void send_again(const Addition& addition);
  bool has(const Addition& addition) const;
  void send_until_kept(const std::vector<Addition>& additions);
  void fail(const std::string& reason);

  const CacheSettings& settings_;
  Care care_;
  Warnings& warnings_;
  std::unique_ptr<Storage> storage_;
  Cache cache_{*storage_, Cache::Notes::dropped};
  LogReader log_reader_{cache_};
  Cache cache_with_logs_{log_reader_, Cache::Notes::dropped};

  mutable std::mutex mutex_;
  std::string push_failure_;
  std::map<Digest, std::shared_ptr<KnownBlob>> known_blobs_;
};

}  // namespace gpukern
