// Five names have built-in overloads that differ from nvcc's, and cannot be replaced: pow(float, int) is a float, and
// the predicates give an int. A call that might reach one is made an error, and the program is then compiled again with
// macros that lead past those names. Not every program gets the macros, as they also rename its own uses of the words.
// clang-format off
#pragma once
#include "kind_of.h"

extern "C++" {
namespace __gpukern {
// Whether a built-in overload could take the type at all. None takes a float3, for example.
template <class _T> __device__ _T __value_of();
template <class _To> __device__ char __take(_To);
template <class _T, class _To, class = char> struct __converts { static constexpr bool __value = false; };
template <class _T, class _To> struct __converts<_T, _To, decltype(__gpukern::__take<_To>(__value_of<_T>()))> {
  static constexpr bool __value = true;
};
template <class _T> struct __is_foreign {
  static constexpr bool __value =
      !__converts<_T, float>::__value && !__converts<_T, double>::__value && !__converts<_T, int>::__value;
};

// Unlike an ambiguous call, the assertion also fails where a template only asks whether the call is valid.
template <bool _Safe> struct __guard { static_assert(_Safe, "this call needs nvcc's overloads"); };
template <class _T>
using __guard_predicate = typename __guard<__kind_of<_T>::__value == __integer || __is_foreign<_T>::__value>::__never;
template <class _T, class _U> struct __guard_pow
    : __guard<__kind_of<_U>::__value == __floating || __is_foreign<_T>::__value || __is_foreign<_U>::__value ||
              (__kind_of<_U>::__value == __integer && __kind_of<_T>::__value != __other)> {};
template <class _T> struct __guard_pow<_T, int>
    : __guard<__kind_of<_T>::__value == __integer || __is_foreign<_T>::__value> {};
}  // namespace __gpukern

// These overloads are never chosen, but they are considered for each call.
template <class _T, class _U> __device__ typename __gpukern::__guard_pow<_T, _U>::__never pow(_T, _U);
template <class _T> __device__ __gpukern::__guard_predicate<_T> isfinite(_T);
template <class _T> __device__ __gpukern::__guard_predicate<_T> isinf(_T);
template <class _T> __device__ __gpukern::__guard_predicate<_T> isnan(_T);
template <class _T> __device__ __gpukern::__guard_predicate<_T> signbit(_T);
}  // extern "C++"
