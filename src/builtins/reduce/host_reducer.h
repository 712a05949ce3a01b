// Reduces arrays that lie in the host's memory, and brings a reduction's answers back to the host.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "builtins/reduce/operation.h"
#include "builtins/reduce/reducer.h"
#include "gpu/driver/memory.h"
#include "gpu/driver/stream.h"

namespace gpukern {

// The device memory in which a reduction leaves its answers.
class AnswerBuffer {
 public:
  AnswerBuffer(Operation operation, StreamHandle stream)
      : stream_(stream), memory_(answer_count(operation) * sizeof(Answer)) {}

  DeviceAddress address() const { return memory_.address(); }

  // Queues filling the buffer with absurd values, so that work that writes nothing cannot pass off an earlier answer as
  // its own.
  void spoil() const { memory_.fill(0xfe, stream_); }

  // Waits for the stream, and returns the answers.
  std::vector<Answer> read() const {
    std::vector<Answer> answers(memory_.bytes() / sizeof(Answer));
    memory_.read(0, std::as_writable_bytes(std::span(answers)), stream_);
    return answers;
  }

 private:
  StreamHandle stream_;
  DeviceMemory memory_;
};

// Reduces arrays in the host's memory, of any size, through two buffers on the device: one chunk is copied while the
// one before is reduced. The chunks are the same whatever memory is free, so the answers' bits are too.
class HostReducer {
 public:
  static constexpr std::size_t kChunkBytes = 16 * kMebibyte;

  explicit HostReducer(Reducer& reducer);

  // Waits for the reduction, and returns its answers. Only one call may run at a time.
  std::vector<Answer> reduce(std::span<const std::byte> elements, std::uint64_t ddof);

 private:
  struct Stage {
    DeviceMemory memory{kChunkBytes};
    StreamEvent filled{StreamEvent::Use::ordering};
    StreamEvent emptied{StreamEvent::Use::ordering};
  };

  Reducer& reducer_;
  Stream copies_;
  Stream kernels_;
  std::array<Stage, 2> stages_;
  DeviceMemory carry_;
  AnswerBuffer answers_;
};

}  // namespace gpukern
