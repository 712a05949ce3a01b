// clang-format off
// NVRTC has the functions for float and double. This adds the constants, the names in std, and calls with integer or
// mixed arguments, which are done in double.
#pragma once
#include "gpukern/stand_in/kind_of.h"
#include "stdlib.h"

#pragma nv_diagnostic push
#include "gpukern/stand_in/implicit.h"
#include "gpukern/stand_in/infinity.h"
#define HUGE_VALF __INFINITY__
#define HUGE_VAL (static_cast<double>(__INFINITY__))
#define HUGE_VALL __GPUKERN_LONG_DOUBLE
#define MAXFLOAT 3.4028234663852886e+38F

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-2147483647 - 1)
#define FP_ILOGBNAN (-2147483647 - 1)
#define MATH_ERRNO 1
#define MATH_ERREXCEPT 2
#define math_errhandling (MATH_ERRNO | MATH_ERREXCEPT)

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define M_Ef 2.7182818284590452354f
#define M_LOG2Ef 1.4426950408889634074f
#define M_LOG10Ef 0.43429448190325182765f
#define M_LN2f 0.69314718055994530942f
#define M_LN10f 2.30258509299404568402f
#define M_PIf 3.14159265358979323846f
#define M_PI_2f 1.57079632679489661923f
#define M_PI_4f 0.78539816339744830962f
#define M_1_PIf 0.31830988618379067154f
#define M_2_PIf 0.63661977236758134308f
#define M_2_SQRTPIf 1.12837916709551257390f
#define M_SQRT2f 1.41421356237309504880f
#define M_SQRT1_2f 0.70710678118654752440f
#pragma nv_diagnostic pop

typedef float float_t;
typedef double double_t;

extern "C++" {

namespace __gpukern {
// The type in which a function works on an argument. It is absent for all but float, double and the integers.
template <class _T, int = __kind_of<_T>::__value> struct __argument {};
template <class _T> struct __argument<_T, __integer> { typedef double __real, __if_integer; };
template <> struct __argument<float, __floating> { typedef float __real; };
template <> struct __argument<double, __floating> { typedef double __real; };
template <class _T> using __real = typename __argument<_T>::__real;
template <class _T> using __if_integer = typename __argument<_T>::__if_integer;

template <class _T> __device__ __forceinline__ _T __power(_T __x, _T __y) { return ::pow(__x, __y); }
}  // namespace __gpukern

// Five names have built-in overloads that differ from nvcc's, and cannot be replaced: pow(float, int) is a float, and
// the predicates give an int. A call that might reach one is made an error, and the program is then compiled again with
// macros that lead past those names. Not every program gets the macros, as they also rename its own uses of the words.
#ifdef __GPUKERN_RENAMED_MATH
#define pow __gpukern_renamed_pow
#define isfinite __gpukern_renamed_isfinite
#define isinf __gpukern_renamed_isinf
#define isnan __gpukern_renamed_isnan
#define signbit __gpukern_renamed_signbit
#else
// These overloads are never chosen, but they are considered for each call. Unlike an ambiguous call, the assertion also
// fails where a template only asks whether the call is valid.
namespace __gpukern {
template <bool _Safe> struct __guard { static_assert(_Safe, "this call needs nvcc's overloads"); };
template <class _T> using __guard_predicate = typename __guard<__kind_of<_T>::__value == __integer>::__never;
template <class _T, class _U> struct __guard_pow
    : __guard<__kind_of<_U>::__value == __floating ||
              (__kind_of<_U>::__value == __integer && __kind_of<_T>::__value != __other)> {};
template <class _T> struct __guard_pow<_T, int> : __guard<__kind_of<_T>::__value == __integer> {};
}  // namespace __gpukern
template <class _T, class _U> __device__ typename __gpukern::__guard_pow<_T, _U>::__never pow(_T, _U);
template <class _T> __device__ __gpukern::__guard_predicate<_T> isfinite(_T);
template <class _T> __device__ __gpukern::__guard_predicate<_T> isinf(_T);
template <class _T> __device__ __gpukern::__guard_predicate<_T> isnan(_T);
template <class _T> __device__ __gpukern::__guard_predicate<_T> signbit(_T);

// Without this libcu++ calls ::signbit, which would cost all its users another compile.
#if defined(__GPUKERN_BESIDE_TOOLKIT) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ <= 1300
#define _CCCL_BUILTIN_SIGNBIT(_x) ::std::signbit(_x)
#endif
#endif

// All are templates, so that they can stand beside the built-in ones.
#define GPUKERN_PREDICATE(_name, _of_float, _of_double)                                    \
  template <class = void> __device__ bool _name(float __x) { return _of_float(__x); }      \
  template <class = void> __device__ bool _name(double __x) { return _of_double(__x); }    \
  template <class _T, class = __gpukern::__if_integer<_T>> __device__ bool _name(_T __x) { \
    return _of_double(static_cast<double>(__x));                                           \
  }
namespace std {
GPUKERN_PREDICATE(isfinite, __finitef, __finite) GPUKERN_PREDICATE(isinf, __isinff, __isinf)
GPUKERN_PREDICATE(isnan, __isnanf, __isnan) GPUKERN_PREDICATE(signbit, __signbitf, __signbit)

template <class = void> __device__ float pow(float __x, float __y) { return __gpukern::__power(__x, __y); }
template <class = void> __device__ double pow(double __x, double __y) { return __gpukern::__power(__x, __y); }
template <class _T, class _U, class = __gpukern::__real<_T>, class = __gpukern::__real<_U>>
__device__ double pow(_T __x, _U __y) { return __gpukern::__power<double>(__x, __y); }

template <class _T, class _Real = __gpukern::__real<_T>> __device__ int fpclassify(_T __x) {
  const _Real __smallest_normal = sizeof(_Real) == sizeof(float) ? 1.1754943508222875e-38 : 2.2250738585072014e-308;
  if (!std::isfinite(__x)) return std::isnan(__x) ? FP_NAN : FP_INFINITE;
  return __x == 0 ? FP_ZERO : fabs(static_cast<_Real>(__x)) < __smallest_normal ? FP_SUBNORMAL : FP_NORMAL;
}
template <class _T, class = __gpukern::__real<_T>> __device__ bool isnormal(_T __x) {
  return std::fpclassify(__x) == FP_NORMAL;
}
}  // namespace std
using std::fpclassify; using std::isfinite; using std::isinf; using std::isnan; using std::isnormal; using std::pow;
using std::signbit;

// The templates below are chosen only if some argument is not a float.
#define GPUKERN_UNARY(_name, _Result)                                                         \
  template <class _T, class = __gpukern::__if_integer<_T>> __device__ _Result _name(_T __x) { \
    return _name(static_cast<double>(__x));                                                   \
  }                                                                                           \
  namespace std { using ::_name; }
#define GPUKERN_WITH_EXPONENT(_name, _Exponent)                                                             \
  template <class _T, class = __gpukern::__if_integer<_T>> __device__ double _name(_T __x, _Exponent __e) { \
    return _name(static_cast<double>(__x), __e);                                                            \
  }                                                                                                         \
  namespace std { using ::_name; }
#define GPUKERN_BINARY(_name)                                                                 \
  template <class _T, class _U, class = __gpukern::__real<_T>, class = __gpukern::__real<_U>> \
  __device__ double _name(_T __x, _U __y) {                                                   \
    return _name(static_cast<double>(__x), static_cast<double>(__y));                         \
  }                                                                                           \
  namespace std { using ::_name; }

GPUKERN_UNARY(acos, double) GPUKERN_UNARY(acosh, double) GPUKERN_UNARY(asin, double) GPUKERN_UNARY(asinh, double)
GPUKERN_UNARY(atan, double) GPUKERN_UNARY(atanh, double) GPUKERN_UNARY(cbrt, double) GPUKERN_UNARY(ceil, double)
GPUKERN_UNARY(cos, double) GPUKERN_UNARY(cosh, double) GPUKERN_UNARY(erf, double) GPUKERN_UNARY(erfc, double)
GPUKERN_UNARY(exp, double) GPUKERN_UNARY(exp2, double) GPUKERN_UNARY(expm1, double) GPUKERN_UNARY(fabs, double)
GPUKERN_UNARY(floor, double) GPUKERN_UNARY(lgamma, double) GPUKERN_UNARY(log, double) GPUKERN_UNARY(log10, double)
GPUKERN_UNARY(log1p, double) GPUKERN_UNARY(log2, double) GPUKERN_UNARY(logb, double) GPUKERN_UNARY(nearbyint, double)
GPUKERN_UNARY(rint, double) GPUKERN_UNARY(round, double) GPUKERN_UNARY(sin, double) GPUKERN_UNARY(sinh, double)
GPUKERN_UNARY(sqrt, double) GPUKERN_UNARY(tan, double) GPUKERN_UNARY(tanh, double) GPUKERN_UNARY(tgamma, double)
GPUKERN_UNARY(trunc, double) GPUKERN_UNARY(ilogb, int) GPUKERN_UNARY(lrint, long) GPUKERN_UNARY(lround, long)
GPUKERN_UNARY(llrint, long long) GPUKERN_UNARY(llround, long long)
GPUKERN_WITH_EXPONENT(frexp, int*) GPUKERN_WITH_EXPONENT(ldexp, int) GPUKERN_WITH_EXPONENT(scalbn, int)
GPUKERN_WITH_EXPONENT(scalbln, long)
GPUKERN_BINARY(atan2) GPUKERN_BINARY(copysign) GPUKERN_BINARY(fdim) GPUKERN_BINARY(fmax) GPUKERN_BINARY(fmin)
GPUKERN_BINARY(fmod) GPUKERN_BINARY(hypot) GPUKERN_BINARY(nextafter) GPUKERN_BINARY(remainder)
#undef GPUKERN_PREDICATE
#undef GPUKERN_UNARY
#undef GPUKERN_WITH_EXPONENT
#undef GPUKERN_BINARY

template <class _T, class _U, class = __gpukern::__real<_T>, class = __gpukern::__real<_U>>
__device__ double remquo(_T __x, _U __y, int* __quotient) {
  return remquo(static_cast<double>(__x), static_cast<double>(__y), __quotient);
}
template <class _T, class _U, class _V, class = __gpukern::__real<_T>, class = __gpukern::__real<_U>,
          class = __gpukern::__real<_V>>
__device__ double fma(_T __x, _U __y, _V __z) {
  return fma(static_cast<double>(__x), static_cast<double>(__y), static_cast<double>(__z));
}

namespace std {
using ::double_t; using ::float_t; using ::fma; using ::modf; using ::nan; using ::remquo;
using ::acosf; using ::acoshf; using ::asinf; using ::asinhf; using ::atan2f; using ::atanf; using ::atanhf;
using ::cbrtf; using ::ceilf; using ::copysignf; using ::cosf; using ::coshf; using ::erfcf; using ::erff;
using ::exp2f; using ::expf; using ::expm1f; using ::fabsf; using ::fdimf; using ::floorf; using ::fmaf;
using ::fmaxf; using ::fminf; using ::fmodf; using ::frexpf; using ::hypotf; using ::ilogbf; using ::ldexpf;
using ::lgammaf; using ::llrintf; using ::llroundf; using ::log10f; using ::log1pf; using ::log2f; using ::logbf;
using ::logf; using ::lrintf; using ::lroundf; using ::modff; using ::nanf; using ::nearbyintf; using ::nextafterf;
using ::powf; using ::remainderf; using ::remquof; using ::rintf; using ::roundf; using ::scalblnf; using ::scalbnf;
using ::sinf; using ::sinhf; using ::sqrtf; using ::tanf; using ::tanhf; using ::tgammaf; using ::truncf;
}  // namespace std

}  // extern "C++"
