// C = A B for row-major matrices: A is m by k, B is k by n, and a pitch is the elements from one row to the next.
// src/builtins/linalg/product.cpp launches the kernels.

struct Matrices {
  using Index = Offset;
  using Batch = DenseAxis;
  static constexpr Offset kBatches = 1;

  const Element *a_data, *b_data;
  Element* c_data;
  Offset m, n, k, pitch_a, pitch_b, pitch_c;

  __device__ auto a(Index /*batch*/) const {
    return Operand<StridedAxis, DenseAxis, true, kVector>{a_data, {m, pitch_a}, {k}, {a_data, pitch_a}};
  }

  __device__ auto b(Index /*batch*/) const {
#if defined(UNIT_IS_direct) && $THREAD_N$ == 1 && $THREAD_K$ > 1
    // This suits a B that is one dense column. Any other has no runs along the depth.
    return Operand<DenseAxis, StridedAxis, true, kVector>{b_data, {n}, {k, pitch_b}, {b_data, n != 1 || pitch_b != 1}};
#else
    return Operand<DenseAxis, StridedAxis, false, kVector>{b_data, {n}, {k, pitch_b}, {b_data, pitch_b}};
#endif
  }

  __device__ auto c(Index /*batch*/) const {
    return Output<Element, StridedAxis, DenseAxis, kVector>{c_data, {m, pitch_c}, {n}, {c_data, pitch_c}};
  }
};

// If the grid has several slices, `c` is the memory for their partial sums.
extern "C" __global__ void __launch_bounds__(kThreads, kResidentBlocks)
    matmul(const Element* a, const Element* b, Element* c, Offset m, Offset n, Offset k, Offset pitch_a, Offset pitch_b,
           Offset pitch_c) {
  multiply(Matrices{a, b, c, m, n, k, pitch_a, pitch_b, pitch_c}, reinterpret_cast<Sum*>(c));
}

#ifdef UNIT_IS_wgmma
extern "C" __global__ void __launch_bounds__(kMappedThreads, 1)
    matmul_mapped(Matrices matrices, Sum* partials, unsigned slices, const __grid_constant__ TensorMaps maps) {
  multiply_mapped(matrices, partials, slices, maps);
}
#endif

extern "C" __global__ void __launch_bounds__(kAddingThreads)
    matmul_add_slices(Matrices matrices, Sum* partials, unsigned slices) {
  add_slices(matrices, partials, slices);
}

extern "C" __global__ void matmul_plainly(const Element* a, const Element* b, Element* c, Offset m, Offset n, Offset k,
                                          Offset pitch_a, Offset pitch_b, Offset pitch_c) {
  const Offset index = static_cast<Offset>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index >= m * n) return;
  multiply_plainly<Matrices, Offset>({a, b, c, m, n, k, pitch_a, pitch_b, pitch_c}, 0, index / n, index % n);
}
