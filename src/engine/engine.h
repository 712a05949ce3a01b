#pragma once

#include <functional>

#include "engine/compiler.h"
#include "engine/result.h"
#include "engine/settings.h"
#include "engine/snapshot.h"
#include "engine/vetting.h"
#include "engine/warnings.h"
#include "model/key.h"

namespace gpukern {

class RemoteCache;
struct Task;
class Upkeep;

// The one path from a request to its code: key, look-up, lock, compile, publish. Safe to call from many threads.
class Engine {
 public:
  Engine(const Settings& settings, Compiler& compiler, Cache& cache, const FileSystem& files, Warnings& warnings,
         Upkeep* upkeep = nullptr, RemoteCache* remote = nullptr)
      : settings_(settings),
        compiler_(compiler),
        cache_(cache),
        files_(files),
        warnings_(warnings),
        upkeep_(upkeep),
        remote_(remote) {}

  // Requests that share a snapshot check each header once between them.
  Snapshot snapshot() const { return {files_, cache_, settings_.may_write()}; }

  // Never compiles. Where no toolchain builds the target, any compiler's result serves if the request's own headers
  // still match. A hit that is over its budget has failed.
  Result look_up(const Request& request, Snapshot& snapshot);

  // Compiles on a miss, unless the settings forbid it. What goes wrong with this request alone is in the result. Throws
  // a machine error if no compiler can run, or if the settings say that it must store and it cannot.
  Result get(const Request& request, Snapshot& snapshot);
  Result get(const Request& request);

  // Stores a result that was compiled elsewhere, and that has its dependencies. Throws as get does.
  void adopt(const Result& result);

  // Ends a batch. If the settings say that it must store, throws a machine error unless all its results are kept.
  void confirm_stored();

  const Settings& settings() const { return settings_; }
  Cache& cache() const { return cache_; }

 private:
  Task task_for(const Request& request);
  Result find(const Task& task, Snapshot& snapshot);
  Result find_in(const Cache& source, const Task& task, Snapshot& snapshot);
  void store(const Result& result);
  void mark_as_vetted(Result& result, bool is_local);
  void note_use(const Result& result);
  void keep_size_limit();
  void compile(const Task& task, Result& result);
  void refuse_if_read_only(const Result& result) const;
  void tolerating_broken_cache(const std::function<void()>& write);
  void advise(const Request& request, const std::string& text);
  Result finished(const Request& request, Result result);

  const Settings& settings_;
  Compiler& compiler_;
  Cache& cache_;
  const FileSystem& files_;
  Warnings& warnings_;
  Upkeep* upkeep_;       // Null if the cache is not to be written.
  RemoteCache* remote_;  // Null if there is none.
  Vetting vetting_{compiler_, files_};
};

}  // namespace gpukern
