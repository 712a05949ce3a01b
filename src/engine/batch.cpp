#include "engine/batch.h"

#include <algorithm>
#include <mutex>

#include "util/parallel.h"

namespace gpukern {

void run_batch(Engine& engine, const Plan& plan, BatchListener& listener) {
  const Settings& settings = engine.settings();
  Snapshot snapshot = engine.snapshot();

  struct Miss {
    std::size_t index;
    std::string reason;
  };
  std::vector<Miss> misses;
  std::mutex mutex;
  parallel_for(plan.size(), settings.jobs, [&](std::size_t index) {
    const Request request = plan.request(index);
    Result result = engine.look_up(request, snapshot);
    if (result.status != Status::miss || settings.no_compile) {
      listener.on_result(index, request, std::move(result));
      return;
    }
    const std::lock_guard lock(mutex);
    misses.push_back({index, std::move(result.reason)});
  });
  if (misses.empty()) return;

  std::ranges::sort(misses, {}, &Miss::index);
  listener.on_compiles_start(misses.size());
  parallel_for(misses.size(), settings.jobs, [&](std::size_t position) {
    Miss& miss = misses[position];
    const Request request = plan.request(miss.index);
    Result result = engine.get(request, snapshot);
    // By now the batch's other variants are in the cache, and would be given as the nearest.
    if (result.status != Status::hit && !result.is_uncacheable) result.reason = std::move(miss.reason);
    listener.on_result(miss.index, request, std::move(result));
  });
}

}  // namespace gpukern
