// Locks on files, which keep both processes and threads apart.
#pragma once

#include <sys/types.h>

#include <memory>
#include <utility>

#include "base/descriptor.h"
#include "base/fork.h"
#include "base/units.h"

namespace gpukern {

// Owns the locks that were taken on a file. An empty one holds nothing.
class Lock {
 public:
  explicit Lock(Descriptor file = Descriptor())
      : file_(std::move(file)), guard_(std::make_unique<KeptFromChildren>(file_.number())) {}
  Lock(Lock&&) = default;
  Lock& operator=(Lock&& other) noexcept {
    std::swap(file_, other.file_);
    guard_.swap(other.guard_);
    return *this;
  }
  ~Lock();

  const Descriptor& file() const { return file_; }
  explicit operator bool() const { return static_cast<bool>(file_); }

 private:
  Descriptor file_;
  std::unique_ptr<KeptFromChildren> guard_;
};

// Locks the offset `place` in `file` against other processes and other threads. `type` is F_RDLCK or F_WRLCK. Places
// must lie far apart, because each lock covers a range. Returns an empty lock once `patience` has passed, if the holder
// is a stopped process, or if the file system has no locks.
Lock lock_place(Descriptor file, off_t place, short type, Seconds patience);

// Returns whether someone else holds a lock anywhere in `file`.
bool is_locked(const Descriptor& file);

}  // namespace gpukern
