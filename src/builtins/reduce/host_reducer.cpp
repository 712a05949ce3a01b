#include "builtins/reduce/host_reducer.h"

#include <algorithm>

namespace gpukern {

HostReducer::HostReducer(Reducer& reducer)
    : reducer_(reducer),
      carry_(reducer.geometry().slot_bytes),
      answers_(reducer.reduction().operation, kernels_.handle()) {}

std::vector<Answer> HostReducer::reduce(std::span<const std::byte> elements, std::uint64_t ddof) {
  const std::size_t element_size = size_of(reducer_.reduction().type);
  std::size_t done = 0;
  do {
    const Stage& stage = stages_.at(done / kChunkBytes % stages_.size());
    const auto chunk = elements.subspan(done, std::min(kChunkBytes, elements.size() - done));
    stage.emptied.hold_back(copies_.handle());
    stage.memory.enqueue_write(0, chunk, copies_.handle());
    stage.filled.record(copies_.handle());

    stage.filled.hold_back(kernels_.handle());
    reducer_.enqueue_chunk({stage.memory.address(), chunk.size() / element_size, answers_.address(), ddof},
                           done / element_size, carry_.address(), kernels_.handle());
    stage.emptied.record(kernels_.handle());
    done += chunk.size();
  } while (done < elements.size());
  return answers_.read();
}

}  // namespace gpukern
