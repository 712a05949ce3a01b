// Multiplies tiles of 16-bit floats with the asynchronous instructions of sm_90a. A group of four warps makes 64 by
// WARP_N results at a time, 16 deep, and the tensor cores read both tiles from shared memory themselves.
#ifdef UNIT_IS_wgmma

// Tells the hardware where a tile's part starts, and how TileLayout arranges it. Distances count 16 bytes.
template <typename Layout>
struct Description {
  static constexpr unsigned kToNextSlab = Layout::kSlab / 8;
  static constexpr unsigned long long kToEighthLine = 64, kSwizzle128 = 1;

  unsigned start;

  __device__ explicit Description(const Element* part)
      : start(shared_address(part) % (1u << 18) / 16 | kToNextSlab << 16) {}

  __device__ unsigned long long at(unsigned outer, unsigned depth) const {
    return (start + Layout::at(outer, depth) / 8) | kToEighthLine << 32 | kSwizzle128 << 62;
  }
};

// The instruction names each of a lane's sums.
#define TEN_NAMES(tens)                                                                                               \
  ", %" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens "6, %" #tens "7, %" #tens \
  "8, %" #tens "9"
#define NAMES_TO_29 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9" TEN_NAMES(1) TEN_NAMES(2)
#define NAMES_TO_59 NAMES_TO_29 TEN_NAMES(3) TEN_NAMES(4) TEN_NAMES(5)
#define NAMES_TO_89 NAMES_TO_59 TEN_NAMES(6) TEN_NAMES(7) TEN_NAMES(8)
#define NAMES_TO_119 NAMES_TO_89 TEN_NAMES(9) TEN_NAMES(10) TEN_NAMES(11)
#define FOUR_SUMS(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SIXTEEN_SUMS(i) FOUR_SUMS(i), FOUR_SUMS(i + 4), FOUR_SUMS(i + 8), FOUR_SUMS(i + 12)
#define SUMS_FROM(i) SIXTEEN_SUMS(i), SIXTEEN_SUMS(i + 16)

#if $WARP_N$ == 64
#define ALL_SUMS SUMS_FROM(0)
#define OPERANDS "{" NAMES_TO_29 ", %30, %31}, %32, %33, 1, 1, 1, %34, %35"
#elif $WARP_N$ == 128
#define ALL_SUMS SUMS_FROM(0), SUMS_FROM(32)
#define OPERANDS "{" NAMES_TO_59 ", %60, %61, %62, %63}, %64, %65, 1, 1, 1, %66, %67"
#elif $WARP_N$ == 192
#define ALL_SUMS SUMS_FROM(0), SUMS_FROM(32), SUMS_FROM(64)
#define OPERANDS "{" NAMES_TO_89 ", %90, %91, %92, %93, %94, %95}, %96, %97, 1, 1, 1, %98, %99"
#else
#define ALL_SUMS SUMS_FROM(0), SUMS_FROM(32), SUMS_FROM(64), SUMS_FROM(96)
#define OPERANDS "{" NAMES_TO_119 ", %120, %121, %122, %123, %124, %125, %126, %127}, %128, %129, 1, 1, 1, %130, %131"
#endif

template <int TransposeA, int TransposeB>
__device__ void start_multiply_add(unsigned long long a, unsigned long long b, float (&sums)[kWarpN / 2]) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n$WARP_N$k16.f32." PTX_OF_16_BITS "." PTX_OF_16_BITS " " OPERANDS ";"
               : ALL_SUMS
               : "l"(a), "l"(b), "n"(TransposeA), "n"(TransposeB));
}

// The compiler may not move a use of the sums across this.
__device__ inline void pin(float (&sums)[kWarpN / 2]) { asm volatile("" : ALL_SUMS::"memory"); }

__device__ inline unsigned rounded_pair(float first, float second) {
  unsigned pair;
  asm("cvt.rn." PTX_OF_16_BITS "x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
  return pair;
}

// A lane holds pairs of results. They leave through shared memory, in strips of 16 by 64 that are swizzled like a tile.
constexpr int kStripSize = 16 * 64;

template <typename LayoutA, typename LayoutB>
class Unit {
 public:
  // add_product returns while the tensor cores still read its tiles, which keeps them busy through the barrier.
  static constexpr int kTilesInFlight = 1;
  static constexpr int kStrips = kWarpM / 16 * (kWarpN / 64);

  __device__ Unit() { pin_all(); }

  template <typename Copy>
  __device__ __forceinline__ void add_product(const Element* tile_a, const Element* tile_b, Copy start_copies) {
    start_copies();
    const Description<LayoutA> a(tile_a + LayoutA::at(group_row(), 0));
    const Description<LayoutB> b(tile_b + LayoutB::at(group_column(), 0));
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (unsigned depth = 0; depth < kTileK; depth += 16) {
#pragma unroll
      for (int i = 0; i < kParts; ++i) {
        start_multiply_add<!LayoutA::kDepthIsFastest, !LayoutB::kDepthIsFastest>(a.at(i * 64, depth), b.at(0, depth),
                                                                                 sums_[i]);
      }
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
  }

  __device__ void finish_products() {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin_all();
  }

  template <typename Store>
  __device__ void store_results(Element* shared, const Store& store) {
    static_assert(kThreads / 32 * kStripSize * sizeof(Element) <= kSharedBytes);
    __syncthreads();
    store_through(shared + place_.warp * kStripSize, store);
  }

  // `room` holds a strip, and is this warp's own.
  template <typename Store>
  __device__ void store_through(Element* room, const Store& store) const {
#pragma unroll
    for (int strip = 0; strip < kStrips; ++strip) {
      if (row_of(strip) >= store.rows_left || column_of(strip) >= store.columns_left) continue;
      if constexpr (sizeof(typename Store::Value) == sizeof(Sum)) {
#pragma unroll
        for (int pair = 0; pair < 16; ++pair) {
          store(row_of(strip) + pair % 2 * 8 + place_.lane / 4, column_of(strip) + pair / 2 * 8 + place_.lane % 4 * 2,
                Run<2, Sum>{sum_at(strip, 2 * pair), sum_at(strip, 2 * pair + 1)});
        }
      } else {
        write_strip(strip, room);
        __syncwarp();
        copy_strip(room, row_of(strip), column_of(strip), store);
        __syncwarp();
      }
    }
  }

  __device__ void write_strip(int strip, Element* room) const {
#pragma unroll
    for (int square = 0; square < 4; ++square) {
      const auto pair = [&](int i) {
        return rounded_pair(sum_at(strip, 8 * square + 2 * i), sum_at(strip, 8 * square + 2 * i + 1));
      };
      const Element* const to = room + Strip::place(place_.lane % 16, square * 16 + place_.lane / 16 * 8);
      asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(to)),
                   "r"(pair(0)), "r"(pair(1)), "r"(pair(2)), "r"(pair(3))
                   : "memory");
    }
  }

  __device__ int row_of(int strip) const { return group_row() + strip / (kWarpN / 64) * 64 + place_.warp % 4 * 16; }
  __device__ int column_of(int strip) const { return group_column() + strip % (kWarpN / 64) * 64; }

 private:
  using Strip = TileLayout<16, true>;
  static constexpr int kParts = kWarpM / 16;

  __device__ unsigned group_row() const { return group_ / (kTileN / kWarpN) * 4 * kWarpM; }
  __device__ unsigned group_column() const { return group_ % (kTileN / kWarpN) * kWarpN; }
  __device__ Sum sum_at(int strip, int i) const { return sums_[strip / (kWarpN / 64)][strip % (kWarpN / 64) * 32 + i]; }

  // Where runs are not aligned, neighbouring lanes write neighbouring elements instead.
  template <typename Store>
  __device__ void copy_strip(const Element* room, int row, int column, const Store& store) const {
    if (store.c.has_runs_of(8)) {
#pragma unroll 2
      for (unsigned line = place_.lane / 8; line < 16; line += 4) {
        const unsigned position = place_.lane % 8 * 8;
        store(row + line, column + position, *reinterpret_cast<const Run<8>*>(room + Strip::place(line, position)));
      }
    } else {
#pragma unroll 4
      for (unsigned half = 0; half < 32; ++half) {
        const unsigned line = half / 2, position = half % 2 * 32 + place_.lane;
        store(row + line, column + position, Run<1>{room[Strip::place(line, position)]});
      }
    }
  }

  __device__ void pin_all() {
#pragma unroll
    for (int i = 0; i < kParts; ++i) pin(sums_[i]);
  }

  WarpPlace place_;
  // The shuffle shows the compiler that a warp agrees on it, so the descriptions stay in uniform registers.
  unsigned group_ = __shfl_sync(~0u, place_.warp / 4, 0);
  Sum sums_[kParts][kWarpN / 2]{};
};

#endif
