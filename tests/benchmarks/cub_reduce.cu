#include <cub/device/device_reduce.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "cub_reduce.h"
#include "base/error.h"

using gpukern::Error;
using gpukern::ErrorKind;
using gpukern::Operation;
using gpukern::ScalarType;

namespace {

void check(cudaError_t error) {
  if (error != cudaSuccess) throw Error(ErrorKind::machine, std::string("CUB: ") + cudaGetErrorString(error));
}

struct ToFloat {
  template <typename T>
  __device__ float operator()(T value) const {
    return static_cast<float>(value);
  }
};

template <typename T, typename Sum>
ScalarType enqueue(gpukern::Reduction reduction, ScalarType sum_type, CubCall call) {
  auto* const scratch = reinterpret_cast<void*>(call.scratch);
  const auto* const input = reinterpret_cast<const T*>(call.input);
  auto* const element = reinterpret_cast<T*>(call.result);
  auto* const sum = reinterpret_cast<Sum*>(call.result);
  auto* const index = reinterpret_cast<std::int64_t*>(call.result);
  switch (reduction.operation) {
    case Operation::sum:
      if constexpr (sizeof(T) == 2) {
        check(cub::DeviceReduce::TransformReduce(scratch, call.scratch_bytes, input, sum, call.length,
                                                 cuda::std::plus<>(), ToFloat(), 0.0F, call.stream));
      } else {
        check(cub::DeviceReduce::Sum(scratch, call.scratch_bytes, input, sum, call.length, call.stream));
      }
      return sum_type;
    case Operation::min:
      check(cub::DeviceReduce::Min(scratch, call.scratch_bytes, input, element, call.length, call.stream));
      return reduction.type;
    case Operation::max:
      check(cub::DeviceReduce::Max(scratch, call.scratch_bytes, input, element, call.length, call.stream));
      return reduction.type;
    case Operation::argmax:
      check(cub::DeviceReduce::ArgMax(scratch, call.scratch_bytes, input, reinterpret_cast<T*>(index + 1), index,
                                      call.length, call.stream));
      return ScalarType::i64;
    default:
      throw Error(ErrorKind::input, "CUB has no such operation");
  }
}

}  // namespace

std::string cub_version() { return std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION); }

ScalarType enqueue_cub(gpukern::Reduction reduction, CubCall call) {
  switch (reduction.type) {
    case ScalarType::f16:
      return enqueue<__half, float>(reduction, ScalarType::f32, call);
    case ScalarType::bf16:
      return enqueue<__nv_bfloat16, float>(reduction, ScalarType::f32, call);
    case ScalarType::f32:
      return enqueue<float, float>(reduction, ScalarType::f32, call);
    case ScalarType::f64:
      return enqueue<double, double>(reduction, ScalarType::f64, call);
    case ScalarType::i32:
      return enqueue<std::int32_t, std::int64_t>(reduction, ScalarType::i64, call);
    default:
      return enqueue<std::int64_t, std::int64_t>(reduction, ScalarType::i64, call);
  }
}

bool cub_has_atomic_sum() { return CUB_VERSION >= 300100; }

// The public way in allocates scratch memory at every call, so this calls what that does next.
void enqueue_cub_atomic_sum([[maybe_unused]] CubCall call) {
#if CUB_VERSION >= 300100
  using Dispatch =
      cub::detail::reduce::dispatch_nondeterministic_t<const float*, float*, unsigned, cuda::std::plus<>, float>;
  check(Dispatch::Dispatch(reinterpret_cast<void*>(call.scratch), call.scratch_bytes,
                           reinterpret_cast<const float*>(call.input), reinterpret_cast<float*>(call.result),
                           call.length, cuda::std::plus<>(), 0.0F, call.stream));
#else
  throw Error(ErrorKind::machine, "this CUB has no atomic mode");
#endif
}
