#pragma once

#include <sys/types.h>

#include "store/lock.h"
#include "util/units.h"

namespace gpukern {

// Locks a place in `file`, as F_RDLCK or F_WRLCK, against other processes and other threads. Places must lie far apart.
// The result is empty after `patience`, if the holder has been stopped, or where there are no locks.
Lock lock_place(Descriptor file, off_t place, short type, Seconds patience);

}  // namespace gpukern
