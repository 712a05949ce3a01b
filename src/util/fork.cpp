#include "util/fork.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <vector>

namespace gpukern {
namespace {

// A fork handler has nowhere else to keep its state. It is never destroyed, since threads may outlive main.
struct ForkState {
  std::mutex mutex;
  std::vector<int> descriptors;
  std::atomic<std::uint64_t> depth = 0;
};

ForkState& state();

void in_child() {
  for (const int descriptor : state().descriptors) ::close(descriptor);
  state().descriptors.clear();
  ++state().depth;
  state().mutex.unlock();
}

ForkState& state() {
  static ForkState* const only = [] {
    ::pthread_atfork([] { state().mutex.lock(); }, [] { state().mutex.unlock(); }, in_child);
    return new ForkState;
  }();
  return *only;
}

}  // namespace

std::uint64_t fork_depth() { return state().depth; }

KeptFromChildren::KeptFromChildren(int descriptor) : descriptor_(descriptor) {
  const std::lock_guard lock(state().mutex);
  state().descriptors.push_back(descriptor);
}

KeptFromChildren::~KeptFromChildren() {
  const std::lock_guard lock(state().mutex);
  std::erase(state().descriptors, descriptor_);
}

}  // namespace gpukern
