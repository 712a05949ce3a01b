#include "store/lock.h"

#include <fcntl.h>

namespace gpukern {

// Closing is not enough: a child that was forked meanwhile shares the open file, and would keep it locked.
Lock::~Lock() {
  struct flock everything{};
  everything.l_type = F_UNLCK;
  if (file_) ::fcntl(file_.number(), F_OFD_SETLK, &everything);
}

}  // namespace gpukern
