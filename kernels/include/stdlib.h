#pragma once
#include "stddef.h"
#include "sys/types.h"

#pragma nv_diagnostic push
#include "gpukern/stand_in/implicit.h"
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647
#pragma nv_diagnostic pop

namespace std {
using ::abs;
using ::free;
using ::labs;
using ::llabs;
using ::malloc;
}  // namespace std
