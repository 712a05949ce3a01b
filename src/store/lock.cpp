#include "store/lock.h"

#include <fcntl.h>

namespace gpukern {

// Closing is not enough: a process that is being spawned shares the open file until it executes its program.
Lock::~Lock() {
  struct flock everything{};
  everything.l_type = F_UNLCK;
  if (file_) ::fcntl(file_.number(), F_OFD_SETLK, &everything);
}

}  // namespace gpukern
