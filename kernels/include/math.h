// NVRTC has the functions for float and double. This adds the constants, the names in std, and calls with integer or
// mixed arguments, which are done in double.
#pragma once
#include "gpukern/stand_in/kind_of.h"
#include "gpukern/stand_in/shared_macros.h"
#include "stdlib.h"

#define INFINITY __INFINITY__
#define NAN __NAN__
#define HUGE_VALF __INFINITY__
#define HUGE_VAL (static_cast<double>(__INFINITY__))
#define MAXFLOAT 3.4028234663852886e+38F

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

typedef float float_t;
typedef double double_t;

#define GPUKERN_UNARY(name, Result)                                        \
  template <class _T, class = typename __gpukern::kind_of<_T>::if_integer> \
  __device__ Result name(_T __x) {                                         \
    return name(static_cast<double>(__x));                                 \
  }                                                                        \
  namespace std {                                                          \
  using ::name;                                                            \
  }
#define GPUKERN_BINARY(name)                                                        \
  template <class _T, class _U, class = typename __gpukern::kind_of<_T>::if_number, \
            class = typename __gpukern::kind_of<_U>::if_number>                     \
  __device__ double name(_T __x, _U __y) {                                          \
    return name(static_cast<double>(__x), static_cast<double>(__y));                \
  }                                                                                 \
  namespace std {                                                                   \
  using ::name;                                                                     \
  }
// NVRTC's own give an int.
#define GPUKERN_PREDICATE(name)                                           \
  namespace std {                                                         \
  template <class _T, class = typename __gpukern::kind_of<_T>::if_number> \
  __device__ bool name(_T __x) {                                          \
    return ::name(static_cast<decltype(__x * 1.f)>(__x)) != 0;            \
  }                                                                       \
  }

// clang-format off
GPUKERN_UNARY(acos, double); GPUKERN_UNARY(acosh, double); GPUKERN_UNARY(asin, double); GPUKERN_UNARY(asinh, double);
GPUKERN_UNARY(atan, double); GPUKERN_UNARY(atanh, double); GPUKERN_UNARY(cbrt, double); GPUKERN_UNARY(ceil, double);
GPUKERN_UNARY(cos, double); GPUKERN_UNARY(cosh, double); GPUKERN_UNARY(erf, double); GPUKERN_UNARY(erfc, double);
GPUKERN_UNARY(exp, double); GPUKERN_UNARY(exp2, double); GPUKERN_UNARY(expm1, double); GPUKERN_UNARY(fabs, double);
GPUKERN_UNARY(floor, double); GPUKERN_UNARY(lgamma, double); GPUKERN_UNARY(log, double); GPUKERN_UNARY(log10, double);
GPUKERN_UNARY(log1p, double); GPUKERN_UNARY(log2, double); GPUKERN_UNARY(logb, double); GPUKERN_UNARY(nearbyint, double);
GPUKERN_UNARY(rint, double); GPUKERN_UNARY(round, double); GPUKERN_UNARY(sin, double); GPUKERN_UNARY(sinh, double);
GPUKERN_UNARY(sqrt, double); GPUKERN_UNARY(tan, double); GPUKERN_UNARY(tanh, double); GPUKERN_UNARY(tgamma, double);
GPUKERN_UNARY(trunc, double); GPUKERN_UNARY(ilogb, int); GPUKERN_UNARY(lrint, long); GPUKERN_UNARY(lround, long);
GPUKERN_UNARY(llrint, long long); GPUKERN_UNARY(llround, long long);
GPUKERN_PREDICATE(isfinite); GPUKERN_PREDICATE(isinf); GPUKERN_PREDICATE(isnan); GPUKERN_PREDICATE(signbit);
GPUKERN_BINARY(atan2); GPUKERN_BINARY(copysign); GPUKERN_BINARY(fdim); GPUKERN_BINARY(fmax); GPUKERN_BINARY(fmin);
GPUKERN_BINARY(fmod); GPUKERN_BINARY(hypot); GPUKERN_BINARY(nextafter); GPUKERN_BINARY(pow); GPUKERN_BINARY(remainder);
#undef GPUKERN_PREDICATE
#undef GPUKERN_UNARY
#undef GPUKERN_BINARY

namespace std {
using ::double_t; using ::float_t;
using ::fma; using ::frexp; using ::ldexp; using ::modf; using ::nan; using ::remquo; using ::scalbln; using ::scalbn;
using ::acosf; using ::acoshf; using ::asinf; using ::asinhf; using ::atan2f; using ::atanf; using ::atanhf;
using ::cbrtf; using ::ceilf; using ::copysignf; using ::cosf; using ::coshf; using ::erfcf; using ::erff;
using ::exp2f; using ::expf; using ::expm1f; using ::fabsf; using ::fdimf; using ::floorf; using ::fmaf;
using ::fmaxf; using ::fminf; using ::fmodf; using ::frexpf; using ::hypotf; using ::ilogbf; using ::ldexpf;
using ::lgammaf; using ::llrintf; using ::llroundf; using ::log10f; using ::log1pf; using ::log2f; using ::logbf;
using ::logf; using ::lrintf; using ::lroundf; using ::modff; using ::nanf; using ::nearbyintf; using ::nextafterf;
using ::powf; using ::remainderf; using ::remquof; using ::rintf; using ::roundf; using ::scalblnf; using ::scalbnf;
using ::sinf; using ::sinhf; using ::sqrtf; using ::tanf; using ::tanhf; using ::tgammaf; using ::truncf;
  // clang-format on

  template <class _T>
  __device__ int fpclassify(_T __x) {
    const double __smallest_normal = sizeof(_T) == sizeof(float) ? 1.1754943508222875e-38 : 2.2250738585072014e-308;
    if (!std::isfinite(__x)) return std::isnan(__x) ? FP_NAN : FP_INFINITE;
    return __x == 0 ? FP_ZERO : fabs(__x) < __smallest_normal ? FP_SUBNORMAL : FP_NORMAL;
  }
  template <class _T>
  __device__ bool isnormal(_T __x) {
    return fpclassify(__x) == FP_NORMAL;
  }
}  // namespace std
