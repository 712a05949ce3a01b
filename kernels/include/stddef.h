// NVRTC has size_t and ptrdiff_t already.
#pragma once
#include "gpukern/stand_in/base.h"
#include "gpukern/stand_in/offsetof.h"

// NVRTC's is an int, and nvcc's is as wide as a pointer.
#undef NULL
#define NULL 0L

struct alignas(16) max_align_t {
  char __bytes[32];
};
typedef decltype(nullptr) nullptr_t;

extern "C++" {
namespace std {
using ::max_align_t;
using ::nullptr_t;
using ::ptrdiff_t;
using ::size_t;

#if __cplusplus >= 201703L
enum class byte : unsigned char {};
template <class _T>
__device__ constexpr _T to_integer(byte __value) noexcept {
  return static_cast<_T>(__value);
}
#endif
}  // namespace std
}
