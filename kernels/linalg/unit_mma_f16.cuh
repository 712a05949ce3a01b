// Multiplies tiles of 16-bit floats on the tensor cores of any architecture, 16 by 16 results and 16 deep at a time.
#if defined(UNIT_IS_mma) && defined(PTX_OF_16_BITS)

#include <mma.h>

namespace wmma = nvcuda::wmma;

template <typename Role, bool IsRowMajor>
struct Fragment : wmma::fragment<Role, 16, 16, 16, Element, wmma::row_major> {};

template <typename Role>
struct Fragment<Role, false> : wmma::fragment<Role, 16, 16, 16, Element, wmma::col_major> {};

template <typename LayoutA, typename LayoutB>
class Unit {
 public:
  static constexpr int kTilesInFlight = 0;

  __device__ Unit() {
#pragma unroll
    for (int i = 0; i < kRows * kColumns; ++i) wmma::fill_fragment(sums_[i / kColumns][i % kColumns], 0.0f);
  }

  template <typename Copy>
  __device__ __forceinline__ void add_product(const Element* tile_a, const Element* tile_b, Copy start_copies) {
    start_copies();
    const Element* const own_a = tile_a + LayoutA::at(place_.row, 0);
    const Element* const own_b = tile_b + LayoutB::at(place_.column, 0);
#pragma unroll kUnroll
    for (int depth = 0; depth < kTileK; depth += 16) {
      Fragment<wmma::matrix_a, LayoutA::kDepthIsFastest> a[kRows];
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        wmma::load_matrix_sync(a[i], own_a + LayoutA::at(16 * i, depth), LayoutA::kPitch);
      }
#pragma unroll
      for (int j = 0; j < kColumns; ++j) {
        Fragment<wmma::matrix_b, !LayoutB::kDepthIsFastest> b;
        wmma::load_matrix_sync(b, own_b + LayoutB::at(16 * j, depth), LayoutB::kPitch);
#pragma unroll
        for (int i = 0; i < kRows; ++i) wmma::mma_sync(sums_[i][j], a[i], b, sums_[i][j]);
      }
    }
  }

  __device__ void finish_products() {}

  // Which lane holds which result is not documented, so they pass through shared memory.
  template <typename Store>
  __device__ void store_results(Element* shared, const Store& store) {
    static_assert(kThreads / 32 * 256 * sizeof(Sum) <= kSharedBytes);
    Sum* const square = reinterpret_cast<Sum*>(shared) + place_.warp * 256;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int j = 0; j < kColumns; ++j) {
        wmma::store_matrix_sync(square, sums_[i][j], 16, wmma::mem_row_major);
        __syncwarp();
        Run<8, Sum> run;
#pragma unroll
        for (int r = 0; r < 8; ++r) run.values[r] = square[place_.lane * 8 + r];
        __syncwarp();
        store(place_.row + 16 * i + place_.lane / 2, place_.column + 16 * j + place_.lane % 2 * 8, run);
      }
    }
  }

 private:
  static constexpr int kRows = kWarpM / 16, kColumns = kWarpN / 16;

  WarpPlace place_;
  wmma::fragment<wmma::accumulator, 16, 16, 16, Sum> sums_[kRows][kColumns];
};

#endif
