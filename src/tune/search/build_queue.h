#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "backend/result.h"
#include "exec/jobserver.h"
#include "exec/settings.h"

namespace gpukern {

// Compiles variants in the order asked for, as many at once as a batch would, while the caller does something else.
class BuildQueue {
 public:
  using Build = std::function<Result(std::size_t variant)>;

  // `build` is called from many threads.
  BuildQueue(const WorkerSettings& settings, Build build);
  BuildQueue(const BuildQueue&) = delete;
  BuildQueue& operator=(const BuildQueue&) = delete;
  ~BuildQueue();

  // Queues the variant's build, unless it has been started already.
  void start(std::size_t variant);

  // Waits for a variant that was started, and returns its result. Throws as `build` does.
  const Result& wait_for(std::size_t variant) { return builds_.at(variant).get(); }

  // Drops the builds that no thread has taken yet.
  void clear();

 private:
  void work(const std::stop_token& stop);

  Build build_;
  Jobserver jobserver_;
  const unsigned most_threads_;
  std::map<std::size_t, std::shared_future<Result>> builds_;

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::pair<std::size_t, std::packaged_task<Result()>>> waiting_;
  std::vector<std::jthread> threads_;
};

}  // namespace gpukern
