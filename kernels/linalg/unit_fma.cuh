// Multiplies tiles with plain fused multiply-adds. A warp's lanes form a grid of 4 by 8.
#ifdef UNIT_IS_fma

constexpr int kStep = 16 / sizeof(Sum);

// The indices of one operand's outer axis that a lane owns, chosen so that it reads a run at a time whichever way
// the tile lies, and its neighbours read other banks.
template <typename Layout, int Lanes, int Count>
struct LaneShare {
  static constexpr int kRunLength = Layout::kDepthIsFastest ? 1 : least(kStep, Count);
  static constexpr int kDepthRun = Layout::kDepthIsFastest ? kStep : 1, kRead = kRunLength * kDepthRun;

  int first;

  __device__ LaneShare(int warp_first, int lane) : first(warp_first + lane * kRunLength) {}

  __device__ static int offset(int i) { return i / kRunLength * Lanes * kRunLength + i % kRunLength; }
  __device__ int index(int i) const { return first + offset(i); }

  __device__ void read(const Element* tile, int depth, Sum (&values)[kStep][Count]) const {
    const Element* const own = tile + Layout::at(first, 0) + Layout::at(0, depth);
#pragma unroll
    for (int k = 0; k < kStep; k += kDepthRun) {
#pragma unroll
      for (int i = 0; i < Count; i += kRunLength) {
        const auto run = *reinterpret_cast<const Run<kRead>*>(own + Layout::at(offset(i), k));
#pragma unroll
        for (int r = 0; r < kRead; ++r) values[k + r % kDepthRun][i + r / kDepthRun] = static_cast<Sum>(run.values[r]);
      }
    }
  }
};

template <typename LayoutA, typename LayoutB>
class Unit {
 public:
  static constexpr int kTilesInFlight = 0;

  // A thin tile waits for memory anyway, so it can afford to sum each step by itself, which makes long sums more exact.
  template <typename Copy>
  __device__ __forceinline__ void add_product(const Element* tile_a, const Element* tile_b, Copy start_copies) {
    start_copies();
    if constexpr (kTileM > 16 && kTileN > 16) {
      add_to(sums_, tile_a, tile_b);
    } else {
      Sum own[kRows][kColumns]{};
      add_to(own, tile_a, tile_b);
#pragma unroll
      for (int n = 0; n < kRows * kColumns; ++n) sums_[n / kColumns][n % kColumns] += own[n / kColumns][n % kColumns];
    }
  }

  __device__ void finish_products() {}

  template <typename Store>
  __device__ void store_results(Element* /*shared*/, const Store& store) {
    constexpr int kLength = decltype(columns_)::kRunLength;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int j = 0; j < kColumns; j += kLength) {
        Run<kLength, Sum> run;
#pragma unroll
        for (int r = 0; r < kLength; ++r) run.values[r] = sums_[i][j + r];
        store(rows_.index(i), columns_.index(j), run);
      }
    }
  }

 private:
  static constexpr int kRows = kWarpM / 4, kColumns = kWarpN / 8;

  __device__ __forceinline__ void add_to(Sum (&sums)[kRows][kColumns], const Element* tile_a, const Element* tile_b) {
#pragma unroll kUnroll
    for (int depth = 0; depth < kTileK; depth += kStep) {
      Sum a[kStep][kRows], b[kStep][kColumns];
      rows_.read(tile_a, depth, a);
      columns_.read(tile_b, depth, b);
#pragma unroll
      for (int k = 0; k < kStep; ++k) {
#pragma unroll
        for (int n = 0; n < kRows * kColumns; ++n) {
          // Back and forth, so that one factor always stays in the register cache.
          const int i = n / kColumns, j = i % 2 == 0 ? n % kColumns : kColumns - 1 - n % kColumns;
          sums[i][j] = fma(a[k][i], b[k][j], sums[i][j]);
        }
      }
    }
  }

  WarpPlace place_;
  LaneShare<LayoutA, 4, kRows> rows_{place_.row, int(place_.lane / 8)};
  LaneShare<LayoutB, 8, kColumns> columns_{place_.column, int(place_.lane % 8)};
  Sum sums_[kRows][kColumns]{};
};

#endif
