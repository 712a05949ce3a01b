#pragma once

#include <cstdint>
#include <optional>

#include "base/units.h"
#include "gpu/driver/handle.h"

namespace gpukern {

// A queue of device work that does not wait for the default stream.
class Stream {
 public:
  Stream();

  StreamHandle handle() const { return handle_.get(); }

 private:
  Owned<CUstream_st> handle_;
};

// Waits for all that is queued. A kernel's fault surfaces here, as a kernel error.
void synchronize(StreamHandle stream);

// A number that no other stream of this process has or will have. Nothing while the stream is recording a graph,
// since that work may later run on any stream.
std::optional<std::uint64_t> identity_of(StreamHandle stream);

// A point in a stream, stamped with the device's clock when the stream reaches it.
class StreamEvent {
 public:
  // One that only orders work costs less, and has no time.
  enum class Use { timing, ordering };

  explicit StreamEvent(Use use = Use::timing);

  void record(StreamHandle stream) const;

  // Holds back what is queued on `stream` from now on, until the last recording is reached.
  void hold_back(StreamHandle stream) const;

  // Whether the last recording has been reached, or there has been none.
  bool is_reached() const;

  // Both events must have been reached.
  Seconds since(const StreamEvent& start) const;

 private:
  Owned<CUevent_st> handle_;
};

}  // namespace gpukern
