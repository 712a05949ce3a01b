#pragma once

#include "util/descriptor.h"

namespace gpukern {

// Owns the locks that were taken on a file. An empty one holds nothing.
class Lock {
 public:
  explicit Lock(Descriptor file = Descriptor()) : file_(std::move(file)) {}
  Lock(Lock&&) = default;
  Lock& operator=(Lock&&) = default;
  ~Lock();

 private:
  Descriptor file_;
};

}  // namespace gpukern
