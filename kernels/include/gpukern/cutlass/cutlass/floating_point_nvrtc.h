// CUTLASS's header declares these names, and then defines them with the same values as <math.h>.
// clang-format off
#pragma once
#undef FP_NAN
#undef FP_INFINITE
#undef FP_ZERO
#undef FP_SUBNORMAL
#undef FP_NORMAL
#include <cutlass/./floating_point_nvrtc.h>  // By its usual name, it would be this file again.
