#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/publish.h"
#include "engine/result.h"
#include "engine/settings.h"
#include "engine/warnings.h"
#include "store/cache.h"
#include "store/push_log.h"

namespace gpukern {

// The cache that --remote names. Whatever goes wrong with it is a warning, and a miss. Safe to call from many threads.
class RemoteCache {
 public:
  // Its look-ups mostly wait, so a batch has this many under way.
  static constexpr unsigned kLookUpsAtOnce = 64;

  // Touches neither the network nor libcurl. Throws an input error for bad credentials.
  RemoteCache(const Settings& settings, Warnings& warnings);

  const Cache& cache() const { return cache_; }

  // The same, with the candidates that a race between pushers has left out of an entry. It costs more requests, so it
  // is for when an entry is there and no candidate of it holds.
  const Cache& cache_with_logs() const { return cache_with_logs_; }

  // Sends what the remote lacks of a result, if the settings say to push. After one failure it sends no more.
  void push(const Result& result);

  // Tells confirm_pushed of a result that came from the remote.
  void note_pulled(const Result& result);

  // Ends a batch that must store. Checks that the remote still has all its results, and sends again from the local
  // cache those that a trim has taken. Throws a machine error if that fails, or if a push has failed.
  void confirm_pushed();

 private:
  using Addition = StoredForm::Addition;

  // What this process knows of a blob on the remote. Variants share blobs, and each must be sent only once.
  struct KnownBlob {
    std::mutex mutex;
    bool is_intact = false;
    FileTime written;
  };

  bool is_pushing() const;
  void remember(const StoredForm& form);
  void send(const Addition& addition, const std::map<Digest, std::string>& blobs);
  void send_blob(const Digest& name, const std::string& content, bool is_for_new_entry);
  void send_again(const Addition& addition);
  bool has(const Addition& addition) const;
  void confirm(const std::vector<Addition>& additions);
  void fail(const std::string& reason);

  const Settings& settings_;
  Warnings& warnings_;
  std::unique_ptr<Storage> storage_;
  Cache cache_{*storage_, Cache::Notes::dropped};
  LogReader log_reader_{cache_};
  Cache cache_with_logs_{log_reader_, Cache::Notes::dropped};

  mutable std::mutex mutex_;
  std::string push_failure_;
  std::map<Digest, std::shared_ptr<KnownBlob>> known_blobs_;
  std::vector<Addition> to_confirm_;
};

}  // namespace gpukern
