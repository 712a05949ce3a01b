// Keeps gpukern's descriptors and state safe inside an application that forks.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace gpukern {

// Returns a count of the forks that led to this process. It differs between a process and each of its descendants,
// which a process id need not.
std::uint64_t fork_depth();

// Returns the inode of the descriptor's file, or 0 if it is closed. It tells whether a number still stands for the same
// file.
std::uint64_t inode_behind(int descriptor);

// While this lives, a child of fork does not inherit the descriptor. It would otherwise keep our locks held and our
// workers alive after we have gone. The child must then leave the descriptor's owner alone, as PerProcess does.
class KeptFromChildren {
 public:
  explicit KeptFromChildren(int descriptor);
  KeptFromChildren(const KeptFromChildren&) = delete;
  KeptFromChildren& operator=(const KeptFromChildren&) = delete;
  ~KeptFromChildren();

 private:
  int descriptor_;
  std::uint64_t inode_;
};

// A T that is made on first use in each process. A child of fork never touches its parent's, whose locks may be held by
// threads that the child does not have, and whose workers are not the child's to use or to stop.
template <typename T>
class PerProcess {
 public:
  PerProcess() = default;
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (is_ours(slot_)) delete slot_.load();
  }

  // Returns this process's T. The first call constructs it from `arguments`. It is safe to call from many threads.
  template <typename... Arguments>
  T& get(const Arguments&... arguments) const {
    Slot* slot = slot_;
    if (is_ours(slot)) return slot->value;
    auto made = std::make_unique<Slot>(arguments...);
    // If another thread was first, the exchange fails and points `slot` at that thread's.
    return (slot_.compare_exchange_strong(slot, made.get()) ? made.release() : slot)->value;
  }

 private:
  struct Slot {
    template <typename... Arguments>
    explicit Slot(const Arguments&... arguments) : value(arguments...) {}

    std::uint64_t depth = fork_depth();
    T value;
  };

  static bool is_ours(const Slot* slot) { return slot != nullptr && slot->depth == fork_depth(); }

  mutable std::atomic<Slot*> slot_ = nullptr;
};

}  // namespace gpukern
