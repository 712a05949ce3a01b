// clang-format off
// NVRTC has the functions for float and double. This adds the names in std, and calls with integer or
// mixed arguments, which are done in double.
#pragma once
#include "gpukern/stand_in/kind_of.h"
#include "stdlib.h"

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

#ifdef __GPUKERN_RENAMED_MATH  // See gpukern/stand_in/math_guards.h.
#define pow __gpukern_renamed_pow
#define isfinite __gpukern_renamed_isfinite
#define isinf __gpukern_renamed_isinf
#define isnan __gpukern_renamed_isnan
#define signbit __gpukern_renamed_signbit
#elif defined(__GPUKERN_BESIDE_TOOLKIT) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ <= 1300
// Without this libcu++ calls ::signbit, which would cost all its users another compile.
#define _CCCL_BUILTIN_SIGNBIT(_x) ::std::signbit(_x)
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
