#pragma once
#include "stddef.h"

// The only two that device code may call.
namespace std {
using ::memcpy;
using ::memset;
}  // namespace std
