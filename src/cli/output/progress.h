#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <string>
#include <thread>

#include "backend/result.h"
#include "cli/output/console.h"

namespace gpukern {

// Shows how the compiles of a command go: as a bar with the time left on a terminal, and as plain lines in a log.
class Progress {
 public:
  Progress(Console& console, std::size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Counts one more compile as done. It is safe to call from many threads.
  void advance(const Result& result);

 private:
  using Clock = std::chrono::steady_clock;

  void draw_until_stopped(const std::stop_token& stop);
  std::string bar() const;

  Console& console_;
  const std::size_t total_;
  const Clock::time_point start_ = Clock::now();

  std::mutex mutex_;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
  Clock::time_point last_done_;
  std::jthread painter_;
};

}  // namespace gpukern
