#pragma once

#include <condition_variable>
#include <mutex>

namespace gpukern {

// A lock that several threads can hold at once. GCC 12's std::counting_semaphore can lose a wake-up.
class Turns {
 public:
  explicit Turns(unsigned count) : free_(count) {}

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
