#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "driver/stream.h"
#include "reduce/answer_buffer.h"
#include "reduce/reducer.h"

namespace gpukern {

// Reduces arrays in the host's memory, of any size, through two buffers on the device: one chunk is copied while the
// one before is reduced. The chunks are the same whatever memory is free, so the answers' bits are too.
class HostReducer {
 public:
  static constexpr std::size_t kChunkBytes = 16 * kMebibyte;

  explicit HostReducer(Reducer& reducer);

  // Returns when the answers are known. One call at a time.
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
