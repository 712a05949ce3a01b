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

// Locks a place in `file`, as F_RDLCK or F_WRLCK, against other processes and other threads. Places must lie far apart.
// The result is empty after `patience`, if the holder has been stopped, or where there are no locks.
Lock lock_place(Descriptor file, off_t place, short type, Seconds patience);

}  // namespace gpukern
