#include "base/fork.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <vector>

namespace gpukern {
namespace {

// A fork handler has nowhere else to keep its state. It is never destroyed, since threads may outlive main.
struct ForkState {
  std::mutex mutex;
  std::vector<std::pair<int, std::uint64_t>> descriptors;  // Each number is paired with its inode.
  std::atomic<std::uint64_t> depth = 0;
};

ForkState& state();

void in_child() {
  for (const auto& [descriptor, inode] : state().descriptors) {
    if (inode_behind(descriptor) == inode) ::close(descriptor);
  }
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

std::uint64_t inode_behind(int descriptor) {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

KeptFromChildren::KeptFromChildren(int descriptor) : descriptor_(descriptor), inode_(inode_behind(descriptor)) {
  const std::lock_guard lock(state().mutex);
  state().descriptors.emplace_back(descriptor_, inode_);
}

KeptFromChildren::~KeptFromChildren() {
  const std::lock_guard lock(state().mutex);
  std::erase(state().descriptors, std::pair(descriptor_, inode_));
}

}  // namespace gpukern
