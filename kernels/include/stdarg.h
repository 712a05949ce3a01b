// NVRTC has va_list and its macros already.
#pragma once
#include "gpukern/stand_in/base.h"

namespace std {
using ::va_list;
}
