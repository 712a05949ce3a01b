#pragma once

#include <string_view>

#include "base/descriptor.h"

namespace gpukern {

// A client of GNU make's jobserver: a lock that as many threads can hold as make has jobs to spare, plus the one job
// that this process is. With no jobserver, or one that make has kept from this process, any number of threads can hold
// it.
//
// A signal that would end the process first gives make its jobs back. That takes a signal handler, so only the
// `gpukern` command uses a jobserver, and the library does not.
class Jobserver {
 public:
  // `makeflags` is the value of MAKEFLAGS.
  explicit Jobserver(std::string_view makeflags);

  void lock();
  void unlock();

 private:
  bool try_lock();

  Descriptor pipe_;
  bool own_job_is_free_ = true;
};

}  // namespace gpukern
