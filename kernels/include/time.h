#pragma once
#include "stddef.h"

#pragma nv_diagnostic push
#include "gpukern/stand_in/implicit.h"
#define CLOCKS_PER_SEC 1000000L
#define TIME_UTC 1
#pragma nv_diagnostic pop

namespace std {
using ::clock;
using ::clock_t;
}  // namespace std
