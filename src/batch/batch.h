// Gets many requests at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "backend/result.h"
#include "batch/shard.h"
#include "batch/workload.h"

namespace gpukern {

// A batch tells its caller through this how it goes. Results come from many threads at once, in no set order.
class BatchListener {
 public:
  virtual ~BatchListener() = default;

  // Every hit has been delivered, and this many requests are left to compile.
  virtual void on_compiles_start(std::size_t count) = 0;

  // This is called once for each item of the shard.
  virtual void on_result(std::size_t index, Result result) = 0;
};

// Gets every item of a workload's shard, with as many compiles at once as the settings, the machine and make's
// jobserver allow. All are looked up before any is compiled, so a mistake in one stops the batch before it has cost
// anything. Throws as Plan::request() and Backend::get() do.
void run_batch(const Workload& workload, BatchListener& listener, const Shard& shard = {});

}  // namespace gpukern
