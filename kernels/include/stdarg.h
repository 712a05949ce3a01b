// NVRTC has va_list and its macros already.
#pragma once

namespace std {
using ::va_list;
}
