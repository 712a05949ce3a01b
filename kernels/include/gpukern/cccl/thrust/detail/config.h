// Every header of Thrust reads this first. In device code Thrust runs each algorithm in the calling thread, whatever
// the policy, so its system for plain C++ can stand in for the one that launches kernels.
// clang-format off
#pragma once
#include <gpukern/mapping/libcudacxx.h>
#include <thrust/detail/./config.h>  // By its usual name, it would be this file again.

#undef __THRUST_DEVICE_SYSTEM_NAMESPACE
#define __THRUST_DEVICE_SYSTEM_NAMESPACE cpp

// NVRTC refuses even the declaration of a host function.
#undef _CCCL_HOST
#define _CCCL_HOST __host__ __device__

// Thrust uses what it has itself deprecated, and only nvcc keeps quiet about that.
#undef CCCL_DEPRECATED
#define CCCL_DEPRECATED
#undef CCCL_DEPRECATED_BECAUSE
#define CCCL_DEPRECATED_BECAUSE(_reason)

// Thrust counts on nvcc for these.
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <iterator>
#include <limits>
#include <cuda/std/__fwd/tuple.h>
#if __has_include(<cuda/__nvtx/nvtx.h>)
#include <cuda/__nvtx/nvtx.h>
#endif

// It names these only in code for the host.
namespace std {
template <class> class allocator;
template <class> struct allocator_traits;
template <class, class> class basic_istream;
template <class, class> struct basic_ostream { template <class _T> __device__ basic_ostream& operator<<(const _T&); };
typedef basic_ostream<char, void> ostream;
struct exception {};
struct runtime_error { __device__ runtime_error(const char*); };
}  // namespace std

THRUST_NAMESPACE_BEGIN
// Under NVRTC, Thrust 2 leaves out this class but not its uses.
namespace detail { template <class, template <class> class, class...> struct execute_with_allocator_and_dependencies; }

// NVRTC refuses `friend class thrust::iterator_core_access`, as that class is in an inline namespace.
struct __not_inline { class iterator_core_access; };
#define iterator_core_access __not_inline::iterator_core_access

// These are only for the specialisations below.
template <class, class, class, class> class pointer;
template <class, class, class> class constant_iterator;
template <class> struct iterator_system;
namespace detail { template <class...> class tuple_of_iterator_references; }
struct any_system_tag;
struct use_default;

// Thrust would ask libcu++'s traits of the iterator, which are incomplete if they are the first to name it.
template <class _T, class _Index> struct iterator_system<constant_iterator<_T, _Index, use_default>> {
  typedef any_system_tag type;
};
THRUST_NAMESPACE_END

// It specialises std's traits for its pointer, which libcu++ heeds only under nvcc.
template <class _T, class _Tag, class _Reference, class _Derived>
struct cuda::std::iterator_traits<THRUST_NS_QUALIFIER::pointer<_T, _Tag, _Reference, _Derived>>
    : ::std::iterator_traits<THRUST_NS_QUALIFIER::pointer<_T, _Tag, _Reference, _Derived>> {};

// Under NVRTC it leaves out the structured bindings of a zip_iterator's elements.
#if THRUST_VERSION < 300300
template <class... _T> struct std::tuple_size<THRUST_NS_QUALIFIER::detail::tuple_of_iterator_references<_T...>>
    : std::integral_constant<size_t, sizeof...(_T)> {};
template <size_t _I, class... _T>
struct std::tuple_element<_I, THRUST_NS_QUALIFIER::detail::tuple_of_iterator_references<_T...>>
    : cuda::std::tuple_element<_I, cuda::std::tuple<_T...>> {};
#endif
