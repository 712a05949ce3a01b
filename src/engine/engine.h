#pragma once

#include <functional>

#include "engine/compiler.h"
#include "engine/result.h"
#include "engine/settings.h"
#include "engine/snapshot.h"
#include "engine/warnings.h"
#include "model/key.h"

namespace gpukern {

// The one path from a request to its code: key, look-up, lock, compile, publish. Safe to call from many threads.
class Engine {
 public:
  Engine(const Settings& settings, Compiler& compiler, Cache& cache, const FileSystem& files, Warnings& warnings)
      : settings_(settings), compiler_(compiler), cache_(cache), files_(files), warnings_(warnings) {}

  // Requests that share a snapshot check each header once between them.
  Snapshot snapshot() const { return {files_, cache_}; }

  // Never compiles. Where no toolchain builds the target, any compiler's result serves if the request's own headers
  // still match. A hit that is over its budget has failed.
  Result look_up(const Request& request, Snapshot& snapshot);

  // Compiles on a miss, unless the settings forbid it. What goes wrong with this request alone is in the result. Throws
  // a machine error if no compiler can run, or if the settings say that it must store and it cannot.
  Result get(const Request& request, Snapshot& snapshot);
  Result get(const Request& request);

  // Stores a result that was compiled elsewhere, and that has its dependencies. Throws as get does.
  void adopt(const Result& result);

  const Settings& settings() const { return settings_; }

 private:
  struct Task {
    const Request& request;
    Keys keys;
    const Toolchain* toolchain;
    Roots roots;
  };

  Task task_for(const Request& request);
  Result find(const Task& task, Snapshot& snapshot);
  void compile(const Task& task, Result& result);
  void refuse_if_read_only(const Result& result) const;
  void tolerating_broken_cache(const std::function<void()>& write);
  Result finished(const Request& request, Result result);

  const Settings& settings_;
  Compiler& compiler_;
  Cache& cache_;
  const FileSystem& files_;
  Warnings& warnings_;
};

}  // namespace gpukern
