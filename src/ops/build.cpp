#include "ops/build.h"

#include <mutex>

#include "batch/batch.h"

namespace gpukern::ops {
namespace {

class Relay : public BatchListener {
 public:
  Relay(const Delivery& deliver, Listener& listener) : deliver_(deliver), listener_(listener) {}

  void on_compiles_start(std::size_t count) override { listener_.on_compiles_start(count); }

  void on_result(std::size_t index, Result result) override {
    listener_.on_result(index, result, result.has_image() ? deliver_(index, result) : ResultExtras{});
    const std::lock_guard lock(mutex_);
    tally_.add(result);
  }

  const Tally& tally() const { return tally_; }

 private:
  const Delivery& deliver_;
  Listener& listener_;
  std::mutex mutex_;
  Tally tally_;
};

}  // namespace

std::optional<ErrorKind> gravest(const std::set<ErrorKind>& faults) {
  for (const ErrorKind kind : {ErrorKind::input, ErrorKind::machine, ErrorKind::kernel, ErrorKind::miss}) {
    if (faults.contains(kind)) return kind;
  }
  return std::nullopt;
}

void Tally::add(const Result& result) {
  ++counts.at(static_cast<std::size_t>(result.status));
  if (!result.has_image()) faults.insert(result.failure ? result.failure->kind : ErrorKind::miss);
}

Tally build(const Workload& workload, const Shard& shard, const Delivery& deliver, Listener& listener) {
  listener.on_start(workload.size());
  Relay relay(deliver, listener);
  run_batch(workload, relay, shard);
  listener.on_finish();
  return relay.tally();
}

}  // namespace gpukern::ops
