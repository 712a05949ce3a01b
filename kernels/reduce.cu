// The $OP$ of an array of $T$, in one launch, for any length and any element alignment.
//
// Which thread meets which element, and the order in which values are combined, depend only on the length, the
// launch's shape and the pointer's offset from a 16-byte boundary. So the same call gives the same bits every time.

using Element = $T$;
using Size = unsigned long long;

// An operation combines a few values as Elements, and long runs of them as its Total.
namespace operations {

// Rounding errors grow with the number of additions in a row, so only short trees are summed in single precision.
struct sum {
  using Total = double;
  static __device__ Element identity() { return 0; }
  template <typename Value>
  static __device__ Value combine(Value a, Value b) {
    return a + b;
  }
};

// fmin and fmax return their other operand when one is NaN, which makes NaN their identity.
struct min {
  using Total = Element;
  static __device__ Element identity() { return __int_as_float(0x7fffffff); }
  static __device__ Element combine(Element a, Element b) { return fminf(a, b); }
};

struct max : min {
  static __device__ Element combine(Element a, Element b) { return fmaxf(a, b); }
};

}  // namespace operations

using Operation = operations::$OP$;
using Total = Operation::Total;

constexpr unsigned kWarpSize = 32;
constexpr unsigned kMaxThreads = 1024;
constexpr unsigned kLoadsInFlight = 4;
constexpr unsigned kVectorLength = 16 / sizeof(Element);

struct alignas(16) Vector {
  Element elements[kVectorLength];
};

// Each element is read once, so the load asks the caches to evict it first.
__device__ Vector load_streaming(const Vector* address) {
  const uint4 bits = __ldcs(reinterpret_cast<const uint4*>(address));
  Vector vector;
  memcpy(&vector, &bits, sizeof vector);
  return vector;
}

template <unsigned Count>
__device__ Element reduce_tree(const Element* values) {
  if constexpr (Count == 1) {
    return values[0];
  } else {
    return Operation::combine(reduce_tree<Count / 2>(values), reduce_tree<Count / 2>(values + Count / 2));
  }
}

template <typename Value>
__device__ Value reduce_warp(Value value) {
#pragma unroll
  for (unsigned distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value = Operation::combine(value, __shfl_xor_sync(~0u, value, distance));
  }
  return value;
}

// Only the first warp gets the result.
__device__ Total reduce_block(Total value) {
  __shared__ Total warp_totals[kMaxThreads / kWarpSize];
  value = reduce_warp(value);
  if (threadIdx.x % kWarpSize == 0) warp_totals[threadIdx.x / kWarpSize] = value;
  __syncthreads();
  if (threadIdx.x >= kWarpSize) return value;
  return reduce_warp(threadIdx.x < blockDim.x / kWarpSize ? warp_totals[threadIdx.x] : Total(Operation::identity()));
}

// This thread's share of the input: whole vectors, and at most one element from before them and one from after.
__device__ Total reduce_share(const Element* input, Size length) {
  const Size to_boundary = -reinterpret_cast<Size>(input) % sizeof(Vector) / sizeof(Element);
  const Size head = to_boundary < length ? to_boundary : length;
  const Size vector_count = (length - head) / kVectorLength;
  const Size tail = head + vector_count * kVectorLength;
  const Vector* const vectors = reinterpret_cast<const Vector*>(input + head);
  const Size thread = Size(blockIdx.x) * blockDim.x + threadIdx.x;
  const Size threads = Size(gridDim.x) * blockDim.x;

  Total total = Operation::combine(thread < head ? input[thread] : Operation::identity(),
                                   tail + thread < length ? input[tail + thread] : Operation::identity());
  for (Size first = thread; first < vector_count; first += kLoadsInFlight * threads) {
    Element parts[kLoadsInFlight];
#pragma unroll
    for (unsigned load = 0; load < kLoadsInFlight; ++load) {
      const Size index = first + load * threads;
      parts[load] = index < vector_count ? reduce_tree<kVectorLength>(load_streaming(vectors + index).elements)
                                         : Operation::identity();
    }
    total = Operation::combine(total, Total(reduce_tree<kLoadsInFlight>(parts)));
  }
  return total;
}

// Blocks are whole warps. `ticket` must be zero, and is left so; `partials` has room for one Total per block.
extern "C" __global__ void __launch_bounds__(kMaxThreads)
    reduce(const Element* input, Size length, Element* result, unsigned* ticket, volatile Total* partials) {
  __shared__ bool is_last;
  Total total = reduce_block(reduce_share(input, length));
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = total;
    __threadfence();
    is_last = atomicInc(ticket, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;

  total = Operation::identity();
  for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) {
    total = Operation::combine(total, Total(partials[block]));
  }
  total = reduce_block(total);
  if (threadIdx.x == 0) *result = Element(total);
}
