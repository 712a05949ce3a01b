#include "batch/batch.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>
#include <mutex>

#include "base/threads.h"
#include "batch/durations.h"
#include "cache/remote/remote_cache.h"
#include "exec/capacity.h"
#include "exec/jobserver.h"

namespace gpukern {
namespace {

struct Miss {
  std::size_t index;
  Target target;
  std::string reason;
  std::uint32_t expected_ms;
};

void compile_misses(const Workload& workload, std::vector<Miss> misses, FileView& view, Durations& durations,
                    BatchListener& listener) {
  const unsigned workers = jobs_at_once(workload.backend().settings);
  Jobserver jobserver(workload.backend().settings.makeflags);

  // A long compile that starts last leaves the other workers idle. Those of about one length go by architecture, since
  // a worker serves only one. A cubin comes before its PTX, which its compile stores too.
  std::ranges::sort(misses, {}, [](const Miss& miss) {
    return std::tuple(std::countl_zero(miss.expected_ms / 128), miss.target.arch,
                      miss.target.output != OutputKind::cubin, miss.index);
  });
  listener.on_compiles_start(misses.size());
  // A thread takes its miss only once it has a job, or those that wait for one would hold up the longest.
  std::atomic<std::size_t> next = 0;
  parallel_for(misses.size(), workers, [&](std::size_t /*turn*/) {
    const std::lock_guard job(jobserver);
    Miss& miss = misses[next++];
    Result result = workload.get(miss.index, view);
    // Keep the look-up's reason. The batch's other variants have been cached since, and would be given as the nearest.
    if (result.status != Status::hit && !result.uncacheable) result.reason = std::move(miss.reason);
    if (result.status == Status::compiled && workload.size() > 1) durations.add(result);
    listener.on_result(miss.index, std::move(result));
  });
  durations.save();
}

}  // namespace

void run_batch(const Workload& workload, BatchListener& listener, const Shard& shard) {
  const Settings& settings = workload.backend().settings;
  FileView view = workload.backend().file_view();
  Durations durations(workload.backend().cache);
  const std::vector<std::size_t> items = shard.items(workload.size());

  std::vector<Miss> misses;
  std::mutex mutex;
  const unsigned threads = std::max(settings.jobs, settings.remote.empty() ? 1 : RemoteCache::kLookUpsAtOnce);
  parallel_for(items.size(), threads, [&](std::size_t position) {
    const std::size_t index = items[position];
    Result result = workload.look_up(index, view);
    if (result.status != Status::miss || settings.no_compile) {
      listener.on_result(index, std::move(result));
      return;
    }
    // One that was never compiled may be the longest.
    const std::uint32_t expected_ms = durations.last_ms(result).value_or(std::numeric_limits<std::uint32_t>::max());
    const std::lock_guard lock(mutex);
    misses.push_back({index, result.target, std::move(result.reason), expected_ms});
  });
  if (!misses.empty()) compile_misses(workload, std::move(misses), view, durations, listener);
}

}  // namespace gpukern
