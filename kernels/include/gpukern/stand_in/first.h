// Read before a program that is compiled again. src/tools/nvrtc/supplements.cpp defines the macros that say what it
// needs.
// clang-format off
#pragma once

#if defined(__GPUKERN_RENAMED_MATH) || defined(__GPUKERN_BESIDE_TOOLKIT)
#include <math.h>
#endif

// What nvcc includes by itself.
#ifdef __GPUKERN_IMPLICIT_HEADERS
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <algorithm>
#include <limits>
#endif

#ifdef __GPUKERN_INTEGERS
#include <stdint.h>
#endif

// An older libcu++ reaches its own headers by relative names, which would go past those in toolkit/.
#if defined(__GPUKERN_BESIDE_TOOLKIT) && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 9
#if __has_include(<cuda/std/version>)
#include <cuda/std/cstdint>
#pragma nv_diagnostic push
#pragma nv_diag_suppress 47
#include <cuda/std/cstddef>
#pragma nv_diagnostic pop
#include <cuda/std/cmath>
#include "offsetof.h"
#endif
#endif
