// CUDA streams, and the events that order and time the work on them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/units.h"
#include "gpu/driver/handle.h"

struct CUgraph_st;

namespace gpukern {

// A queue of device work that does not wait for the default stream.
class Stream {
 public:
  Stream();

  StreamHandle handle() const { return handle_.get(); }

 private:
  Owned<CUstream_st> handle_;
};

// Waits for all the work that is queued on the stream. Throws a kernel error if a kernel faulted.
void synchronize(StreamHandle stream);

// Returns a number that no other stream of this process has or will have. Returns nothing while the stream is capturing
// a graph, since that work may later run on any stream.
std::optional<std::uint64_t> identity_of(StreamHandle stream);

// The graph that a stream is capturing.
class Capture {
 public:
  // Throws an input error if an earlier mistake has spoilt the capture.
  explicit Capture(StreamHandle stream);

  // No other capture of this process has this number.
  std::uint64_t id() const { return id_; }

  // Returns a pointer that expires when the graph, its copies and its instances are destroyed, and have finished.
  std::weak_ptr<const void> watch_graph() const;

 private:
  std::uint64_t id_ = 0;
  CUgraph_st* graph_ = nullptr;
};

// A point in a stream, stamped with the device's clock when the stream reaches it.
class StreamEvent {
 public:
  // An event that only orders work costs less, and has no time stamp.
  enum class Use { timing, ordering };

  explicit StreamEvent(Use use = Use::timing);

  void record(StreamHandle stream) const;

  // Makes the work that is queued on `stream` after this call wait until the event's last recording is reached.
  void hold_back(StreamHandle stream) const;

  // Returns whether the last recording has been reached. It is true if there has been none.
  bool is_reached() const;

  // Returns the device's time from `start` to this event. Both must have been reached.
  Seconds since(const StreamEvent& start) const;

 private:
  Owned<CUevent_st> handle_;
};

}  // namespace gpukern
