// Tells integer and floating-point types from all others, without listing them. The type has no const or volatile.
#pragma once

extern "C++" {
namespace __gpukern {

enum { __other, __integer, __floating };

template <class _T, bool = !__is_class(_T) && !__is_union(_T) && !__is_enum(_T), class = int, class = int>
struct __kind_of {
  static constexpr int __value = __other;
};

template <class _T, class _Any>
struct __kind_of<_T, true, decltype(int(_T() * 1)), _Any> {
  static constexpr int __value = __floating;
};

template <class _T>
struct __kind_of<_T, true, decltype(int(_T() * 1)), decltype(int(_T() % 1))> {
  static constexpr int __value = __integer;
};

}  // namespace __gpukern
}
