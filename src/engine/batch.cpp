#include "engine/batch.h"

#include <algorithm>
#include <mutex>

#include "util/parallel.h"

namespace gpukern {

void run_batch(const Workload& workload, BatchListener& listener) {
  const Settings& settings = workload.engine().settings();
  Snapshot snapshot = workload.engine().snapshot();

  struct Miss {
    std::size_t index;
    Target target;
    std::string reason;
  };
  std::vector<Miss> misses;
  std::mutex mutex;
  parallel_for(workload.size(), settings.jobs, [&](std::size_t index) {
    Result result = workload.look_up(index, snapshot);
    if (result.status != Status::miss || settings.no_compile) {
      listener.on_result(index, std::move(result));
      return;
    }
    const std::lock_guard lock(mutex);
    misses.push_back({index, result.target, std::move(result.reason)});
  });
  if (misses.empty()) return;

  // One architecture after another, since a worker serves only one.
  std::ranges::sort(misses, {}, [](const Miss& miss) { return std::pair(miss.target, miss.index); });
  listener.on_compiles_start(misses.size());
  parallel_for(misses.size(), settings.jobs, [&](std::size_t position) {
    Miss& miss = misses[position];
    Result result = workload.get(miss.index, snapshot);
    // By now the batch's other variants are in the cache, and would be given as the nearest.
    if (result.status != Status::hit && !result.is_uncacheable) result.reason = std::move(miss.reason);
    listener.on_result(miss.index, std::move(result));
  });
}

}  // namespace gpukern
