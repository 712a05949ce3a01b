#pragma once

#include <memory>

#include "util/descriptor.h"
#include "util/fork.h"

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

}  // namespace gpukern
