#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/answer.h"
#include "engine/loaded_module.h"

namespace gpukern {

// What an application holds: a backend, its counts, and the modules that it has loaded. Safe to call from many threads.
class Client {
 public:
  // The values are those of the C interface.
  enum class Level { warning, info };
  enum class Counter { hits, compiles, misses, failures, modules };

  using Log = std::function<void(Level, const std::string&)>;

  Client(const Settings& settings, const Log& log);

  // These throw unless they give an image.
  Result get(const Query& query, Target target);

  // A module stays loaded as long as the client lives. It is given again for an equal query while the headers on disk
  // that it was compiled from stay the same.
  std::shared_ptr<const LoadedModule> load(const Query& query, ContextHandle context);

  // The device's primary context, which is then kept as long as the client lives.
  ContextHandle primary_context(int device);

  std::uint64_t count(Counter counter) const { return counts_.at(static_cast<std::size_t>(counter)); }

 private:
  // Equal queries take turns here, and others pass them by.
  struct Slot {
    std::mutex mutex;
    std::vector<std::shared_ptr<const LoadedModule>> modules;  // Those before the last are stale, but may be in use.
    StampMemo memo;
  };

  Result counted(const std::function<Result()>& produce);
  void increment(Counter counter) { ++counts_.at(static_cast<std::size_t>(counter)); }
  Slot& slot_for(const Digest& identity, ContextHandle context);

  Log log_;
  Backend backend_;
  std::array<std::atomic<std::uint64_t>, 5> counts_{};

  std::mutex mutex_;
  std::map<int, PrimaryContext> primary_contexts_;
  std::map<std::pair<std::uint64_t, Digest>, Slot> slots_;
};

}  // namespace gpukern
