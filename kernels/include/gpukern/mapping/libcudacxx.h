// A header that maps to libcu++ reads this first, so that libcu++ gets nvcc's integer types.
// clang-format off
#pragma once

#if __cplusplus < 201703L
#error "this part of the standard library needs C++17 or later"
#endif
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1209
#error "this part of the standard library needs NVRTC 12.9 or later"
#endif

#include <gpukern/stand_in/base.h>
#include <cuda/std/cstdint>
