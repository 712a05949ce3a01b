// Tells integer and floating-point types from all others, without listing them. The type has no const or volatile.
#pragma once

namespace __gpukern {

enum { other, integer, floating };

template <class _T, bool = !__is_class(_T) && !__is_union(_T) && !__is_enum(_T), class = int, class = int>
struct kind_of {
  static constexpr int value = other;
};

template <class _T, class _Any>
struct kind_of<_T, true, decltype(int(_T() * 1)), _Any> {
  static constexpr int value = floating;
  typedef void if_number;
};

template <class _T>
struct kind_of<_T, true, decltype(int(_T() * 1)), decltype(int(_T() % 1))> {
  static constexpr int value = integer;
  typedef void if_number, if_integer;
};

}  // namespace __gpukern
