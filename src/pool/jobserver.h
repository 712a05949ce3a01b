#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "util/descriptor.h"

namespace gpukern {

// A client of GNU make's jobserver: a lock that as many threads can hold as make has jobs to spare, plus the one job
// that this process is. With no jobserver, or one that make has kept from this process, any number can.
class Jobserver {
 public:
  // `makeflags` is the value of MAKEFLAGS.
  explicit Jobserver(std::string_view makeflags);

  void lock();
  void unlock();

 private:
  bool try_lock();

  Descriptor pipe_;

  std::mutex mutex_;
  bool own_job_is_free_ = true;
  std::string tokens_;  // Make wants the same bytes back.
};

}  // namespace gpukern
