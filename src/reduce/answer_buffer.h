#pragma once

#include <span>
#include <vector>

#include "driver/memory.h"
#include "reduce/answer.h"
#include "reduce/operation.h"

namespace gpukern {

// Where a reduction leaves its answers on the device.
class AnswerBuffer {
 public:
  AnswerBuffer(Operation operation, StreamHandle stream)
      : stream_(stream), memory_(answer_count(operation) * sizeof(Answer)) {}

  DeviceAddress address() const { return memory_.address(); }

  // Queues filling it with absurd values, so that work that writes nothing cannot pass on an earlier answer.
  void spoil() const { memory_.fill(0xfe, stream_); }

  // Waits for the stream.
  std::vector<Answer> read() const {
    std::vector<Answer> answers(memory_.bytes() / sizeof(Answer));
    memory_.read(0, std::as_writable_bytes(std::span(answers)), stream_);
    return answers;
  }

 private:
  StreamHandle stream_;
  DeviceMemory memory_;
};

}  // namespace gpukern
