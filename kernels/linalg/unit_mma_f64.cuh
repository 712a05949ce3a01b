// Multiplies tiles of doubles on the tensor cores of sm_80 and later, 16 by 8 results and 8 deep at a time.
#if defined(UNIT_IS_mma) && defined(ELEMENT_IS_double)

// Lane 4g + t holds a[h][d] = A(g + 8h, t + 4d), b[d] = B(t + 4d, g) and sums[h] = C(g + 8h, 2t) and its neighbour.
__device__ inline void multiply_add(const double (&a)[2][2], const double (&b)[2], Run<2> (&sums)[2]) {
#if __CUDA_ARCH__ >= 900
  // The small shape would run at half the rate here.
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sums[0].values[0]), "+d"(sums[0].values[1]), "+d"(sums[1].values[0]), "+d"(sums[1].values[1])
      : "d"(a[0][0]), "d"(a[1][0]), "d"(a[0][1]), "d"(a[1][1]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
  for (int d = 0; d < 2; ++d) {
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
          : "+d"(sums[h].values[0]), "+d"(sums[h].values[1])
          : "d"(a[h][d]), "d"(b[d]));
    }
  }
#endif
}

template <typename LayoutA, typename LayoutB>
class Unit {
 public:
  static constexpr int kTilesInFlight = 0;

  // The factors are multiplied one round after they are read. So the tensor cores have work while the next are read,
  // also just after the barrier between two steps.
  template <typename Copy>
  __device__ __forceinline__ void add_product(const Element* tile_a, const Element* tile_b, Copy start_copies) {
    const Element* const own_a = tile_a + LayoutA::at(place_.row + place_.lane / 4, place_.lane % 4);
    const Element* const own_b = tile_b + LayoutB::at(place_.column + place_.lane / 4, place_.lane % 4);
#pragma unroll kUnroll
    for (int depth = 0; depth < kTileK; depth += 8) {
      Factors next;
#pragma unroll
      for (int d = 0; d < 2; ++d) {
#pragma unroll
        for (int i = 0; i < 2 * kRows; ++i) next.a[i / 2][i % 2][d] = own_a[LayoutA::at(8 * i, depth + 4 * d)];
#pragma unroll
        for (int j = 0; j < kColumns; ++j) next.b[j][d] = own_b[LayoutB::at(8 * j, depth + 4 * d)];
      }
      if (depth == 0) start_copies();
      add(waiting_);
      waiting_ = next;
    }
  }

  __device__ void finish_products() { add(waiting_); }

  template <typename Store>
  __device__ void store_results(Element* /*shared*/, const Store& store) {
#pragma unroll
    for (int i = 0; i < 2 * kRows; ++i) {
#pragma unroll
      for (int j = 0; j < kColumns; ++j) {
        store(place_.row + 8 * i + place_.lane / 4, place_.column + 8 * j + place_.lane % 4 * 2,
              sums_[i / 2][j][i % 2]);
      }
    }
  }

 private:
  static constexpr int kRows = kWarpM / 16, kColumns = kWarpN / 8;

  struct Factors {
    double a[kRows][2][2], b[kColumns][2];
  };

  __device__ __forceinline__ void add(const Factors& factors) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int j = 0; j < kColumns; ++j) multiply_add(factors.a[i], factors.b[j], sums_[i][j]);
    }
  }

  WarpPlace place_;
  Factors waiting_{};
  Run<2> sums_[kRows][kColumns][2]{};
};

#endif
