#include "base/lock.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "base/files.h"

namespace gpukern {
namespace {

// The kernel does not say who holds the lock of an open file, so a holder locks as many bytes as its process id. An id
// from another machine or container may mislead, which costs a wait or a repeated run.
bool holder_is_stopped(const Descriptor& file, struct flock range) {
  if (::fcntl(file.number(), F_OFD_GETLK, &range) != 0 || range.l_type == F_UNLCK) return false;
  const std::string status = try_read_file(fmt::format("/proc/{}/stat", range.l_len), 4096).value_or("");
  const std::size_t after_name = status.rfind(") ");
  return after_name != std::string::npos && status[after_name + 2] == 'T';
}

}  // namespace

// Closing is not enough: a process that is being spawned shares the open file until it executes its program.
Lock::~Lock() {
  struct flock everything{};
  everything.l_type = F_UNLCK;
  if (file_) ::fcntl(file_.number(), F_OFD_SETLK, &everything);
}

Lock lock_place(Descriptor file, off_t place, short type, Seconds patience) {
  Lock held(std::move(file));
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = place;
  range.l_len = ::getpid();

  // This polls, because a wait in the kernel could not give up.
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (auto pause = 1ms; ::fcntl(held.file().number(), F_OFD_SETLK, &range) != 0; pause = std::min(2 * pause, 50ms)) {
    const bool is_held = errno == EAGAIN || errno == EACCES;
    if (!is_held || std::chrono::steady_clock::now() - start >= patience || holder_is_stopped(held.file(), range))
      return Lock();
    std::this_thread::sleep_for(pause);
  }
  return held;
}

bool is_locked(const Descriptor& file) {
  struct flock everything{};
  everything.l_type = F_WRLCK;
  return ::fcntl(file.number(), F_OFD_GETLK, &everything) == 0 && everything.l_type != F_UNLCK;
}

}  // namespace gpukern
