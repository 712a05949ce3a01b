#include "measure/cold_cache.h"

#include <algorithm>

#include "util/units.h"

namespace gpukern {
namespace {

// Each thread loads 16 bytes. The buffer holds zeros, so the store never runs: it only keeps the load alive.
// Written as PTX, so that measuring needs no compiler and adds nothing to the cache.
constexpr const char* kReadBuffer = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry read_buffer(.param .u64 buffer) {
  .reg .u32 block, threads, thread;
  .reg .u64 address, low, high;
  .reg .pred nonzero;
  mov.u32 block, %ctaid.x;
  mov.u32 threads, %ntid.x;
  mov.u32 thread, %tid.x;
  mad.lo.u32 thread, block, threads, thread;
  ld.param.u64 address, [buffer];
  mad.wide.u32 address, thread, 16, address;
  ld.global.v2.u64 {low, high}, [address];
  or.b64 low, low, high;
  setp.ne.u64 nonzero, low, 0;
  @nonzero st.global.u64 [address], 0;
}
)";

constexpr unsigned kThreads = 512;
constexpr std::uint64_t kBytesPerBlock = std::uint64_t{16} * kThreads;

// Replacement is not strictly least-recently-used, so one cache's worth would leave survivors.
constexpr std::uint64_t kCacheSizesRead = 4;

}  // namespace

ColdCache::ColdCache(const Device& device, StreamHandle stream)
    : stream_(stream),
      module_(kReadBuffer),
      read_buffer_(module_.function("read_buffer")),
      buffer_(kCacheSizesRead * std::max(device.l2_bytes, kMebibyte)) {
  buffer_.fill(0, stream_);
}

void ColdCache::evict() const {
  const auto blocks = static_cast<unsigned>(buffer_.bytes() / kBytesPerBlock);
  read_buffer_.launch(LaunchShape::linear(blocks, kThreads), stream_, buffer_.address());
}

}  // namespace gpukern
