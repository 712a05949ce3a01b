// NVRTC has size_t, ptrdiff_t and NULL already.
#pragma once

#undef offsetof
#define offsetof(type, member) (static_cast<size_t>(__INTADDR__(&((type*)0)->member)))

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
struct alignas(16) max_align_t {
  char __bytes[32];
};

#if __cplusplus >= 201703L
enum class byte : unsigned char {};
template <class _T>
__device__ constexpr _T to_integer(byte __value) noexcept {
  return static_cast<_T>(__value);
}
#endif
}  // namespace std

using std::max_align_t;
using std::nullptr_t;
