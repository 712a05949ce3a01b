// Handles signals without disturbing the application that gpukern is part of.
#pragma once

#include <csignal>

namespace gpukern {

// While this lives, a write of this thread's to a closed socket only fails, and does not end the process with SIGPIPE.
// The application's handlers and its other threads are left alone.
class QuietBrokenPipes {
 public:
  QuietBrokenPipes();
  ~QuietBrokenPipes();
  QuietBrokenPipes(const QuietBrokenPipes&) = delete;
  QuietBrokenPipes& operator=(const QuietBrokenPipes&) = delete;

 private:
  sigset_t signal_{};
  sigset_t old_mask_{};
};

// Ends this process as the signal's default action does, even if the signal is blocked or has a handler. The first
// process of a container survives that, and then exits with 128 plus the number. A signal handler may call this.
[[noreturn]] void end_by_signal(int number);

}  // namespace gpukern
