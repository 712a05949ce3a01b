#include "measure/launch_gate.h"

#include <atomic>
#include <cstdint>

#include "driver/stream.h"

namespace gpukern {
namespace {

struct Flags {
  std::atomic<std::uint32_t> open = 0;      // Set by the host.
  std::atomic<std::uint32_t> gave_way = 0;  // Set by the device.
};

constexpr const char* kWaitAtGate = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry wait_at_gate(.param .u64 flags) {
  .reg .u32 open;
  .reg .u64 address, now, deadline;
  .reg .pred is_open, in_time;
  ld.param.u64 address, [flags];
  mov.u64 now, %globaltimer;
  add.u64 deadline, now, 250000000;
poll:
  ld.volatile.u32 open, [address];
  setp.ne.u32 is_open, open, 0;
  @is_open ret;
  mov.u64 now, %globaltimer;
  setp.lt.u64 in_time, now, deadline;
  @in_time bra poll;
  st.volatile.u32 [address + 4], 1;
}
)";

}  // namespace

LaunchGate::LaunchGate(StreamHandle stream)
    : stream_(stream), module_(kWaitAtGate), wait_at_gate_(module_.function("wait_at_gate")), flags_(sizeof(Flags)) {}

bool LaunchGate::run(const std::function<void()>& enqueue) const {
  Flags& flags = *new (flags_.on_host()) Flags;
  wait_at_gate_.launch({}, stream_, flags_.on_device());
  enqueue();
  flags.open = 1;
  synchronize(stream_);
  return flags.gave_way == 0;
}

}  // namespace gpukern
