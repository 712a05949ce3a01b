// Spreads work over threads, and limits how many work at once.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

namespace gpukern {

// Returns the number of cores that this process may run on.
unsigned usable_cores();

// Calls `work` with each index below `count`, on up to `threads` threads, the caller's among them. Indices start in
// order. After an exception no further index starts, and the first exception is rethrown.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& work);

// A lock that `count` threads can hold at once. GCC 12's std::counting_semaphore would not do, as it can lose a
// wake-up.
class Semaphore {
 public:
  explicit Semaphore(unsigned count) : free_(count) {}

  void lock() {
    std::unique_lock guard(mutex_);
    freed_.wait(guard, [this] { return free_ > 0; });
    --free_;
  }

  void unlock() {
    const std::lock_guard guard(mutex_);
    ++free_;
    freed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  unsigned free_;
};

}  // namespace gpukern
