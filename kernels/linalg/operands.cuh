// The elements and tensors that matmul and contract share. Each of the two describes its work as a Problem: a batch of
// matrix products, with
//
// - Index, a type that can count rows, columns and the depth, which is the axis that is summed over;
// - kBatches, the number of products, and Batch, the axis that counts them;
// - a(batch) and b(batch), which are Operands, and c(batch), which is an Output.

#define ELEMENT_IS_$T$
#define UNIT_IS_$UNIT$

#if defined(ELEMENT_IS___half)
#include <cuda_fp16.h>
#define PTX_OF_16_BITS "f16"
using Sum = float;
#elif defined(ELEMENT_IS___nv_bfloat16)
#include <cuda_bf16.h>
#define PTX_OF_16_BITS "bf16"
using Sum = float;
#else
using Sum = $T$;
#endif

using Element = $T$;
using Offset = long long;

constexpr int kVector = $VECTOR$, kThreads = $THREADS$;
[[maybe_unused]] constexpr int kUnroll = $UNROLL$, kSharedBytes = $SHARED_BYTES$;

__device__ constexpr int least(int a, int b) { return a < b ? a : b; }

// Neighbouring values that move in one instruction, or in several of 16 bytes.
template <int Length, typename Value = Element>
struct alignas(least((Length & -Length) * sizeof(Value), 16)) Run {
  Value values[Length];
};

template <int Bytes>
struct BitsOf {
  using Type = Run<Bytes / 4, unsigned>;
};

template <>
struct BitsOf<2> {
  using Type = Run<1, unsigned short>;
};

// The compiler moves the 16-bit floats of a Run one by one, but not these.
template <typename Values>
using Bits = typename BitsOf<sizeof(Values)>::Type;

// An axis has an `extent` and an `offset(index)`. It may stand for several of a tensor's axes, which are its parts.
struct StridedAxis {
  static constexpr int kParts = 1;
  Offset extent, stride;
  __device__ Offset offset(Offset index) const { return index * stride; }
  __device__ static void split(Offset index, int* parts) { *parts = static_cast<int>(index); }
};

struct DenseAxis {
  static constexpr int kParts = 1;
  Offset extent;
  __device__ Offset offset(Offset index) const { return index; }
  __device__ static void split(Offset index, int* parts) { *parts = static_cast<int>(index); }
};

// Tells how long a run can be without losing its alignment in any line.
struct Alignment {
  unsigned bits;

  template <typename Value>
  __device__ Alignment(const Value* data, Offset pitch = 0)
      : bits(static_cast<unsigned>(reinterpret_cast<unsigned long long>(data) / sizeof(Value) | pitch)) {}

  __device__ bool allows(int run_length) const { return bits % run_length == 0; }
};

// A or B. Its outer axis is the one that it shares with C. A run lies along the faster axis, and is at most RunLength.
template <typename Outer, typename Depth, bool DepthIsFastest, int RunLength>
struct Operand {
  static constexpr bool kDepthIsFastest = DepthIsFastest;
  static constexpr int kRunLength = RunLength;

  const Element* data;
  Outer outer;
  Depth depth;
  Alignment alignment;
};

template <typename ValueType, typename Rows, typename Columns, int RunLength>
struct Output {
  using Value = ValueType;

  Value* data;
  Rows rows;
  Columns columns;
  Alignment alignment;

  __device__ bool has_runs_of(int length) const { return RunLength >= length && alignment.allows(length); }

  // Writes the first `count` of these neighbours in a row, rounding them if they are sums.
  template <typename Index, int Length, typename Given>
  __device__ void write(Index row, Index column, const Run<Length, Given>& given, int count) const {
    constexpr int kPiece = least(Length & -Length, RunLength);
    Value* const line = data + rows.offset(row);
    if (count >= Length && alignment.allows(kPiece)) {
#pragma unroll
      for (int first = 0; first < Length; first += kPiece) {
        Run<kPiece, Value> piece;
#pragma unroll
        for (int i = 0; i < kPiece; ++i) piece.values[i] = static_cast<Value>(given.values[first + i]);
        Bits<decltype(piece)> bits;
        memcpy(&bits, &piece, sizeof bits);
        *reinterpret_cast<decltype(bits)*>(line + columns.offset(column + first)) = bits;
      }
      return;
    }
#pragma unroll
    for (int i = 0; i < Length; ++i) {
      if (i < count) line[columns.offset(column + i)] = static_cast<Value>(given.values[i]);
    }
  }
};

template <typename Index>
__device__ Index tiles_in(Index extent, int tile) {
  return (extent + tile - 1) / tile;
}

template <typename Index>
__device__ int left_in_tile(Index extent, Index first, int tile) {
  return extent - first < tile ? static_cast<int>(extent - first) : tile;
}

// From sm_90 on, the host lets a kernel start before the one ahead of it in the stream has ended. So every thread calls
// this before it touches global memory.
__device__ inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Only the kernel that adds up the slices is let in before this one ends. The blocks of a longer one would crowd onto
// the multiprocessors that come free first.
__device__ inline void let_adding_start() {
#if __CUDA_ARCH__ >= 900
  if (gridDim.y > 1) asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// The result by its definition, for `bench` and `tune` to check against. It adds in the order that the fma unit does.
template <typename Problem, typename Index>
__device__ void multiply_plainly(const Problem& problem, Index batch, Index row, Index column) {
  const auto a = problem.a(batch);
  const auto b = problem.b(batch);
  Sum sum = 0;
#pragma unroll 1
  for (Index depth = 0; depth < a.depth.extent; ++depth) {
    sum = fma(static_cast<Sum>(a.data[a.outer.offset(row) + a.depth.offset(depth)]),
              static_cast<Sum>(b.data[b.outer.offset(column) + b.depth.offset(depth)]), sum);
  }
  problem.c(batch).write(row, column, Run<1, Sum>{sum}, 1);
}
