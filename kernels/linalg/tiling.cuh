// How the tiled units divide their work. A block makes a tile of TILE_M by TILE_N results, and a warp WARP_M by WARP_N
// of those. They walk the depth TILE_K at a time.
#ifndef UNIT_IS_direct

constexpr int kTileM = $TILE_M$, kTileN = $TILE_N$, kTileK = $TILE_K$;
constexpr int kWarpM = $WARP_M$, kWarpN = $WARP_N$, kStages = $STAGES$;
static_assert(kThreads == kTileM / kWarpM * (kTileN / kWarpN) * 32, "THREADS is derived, and cannot be set");

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// An operand's tile in shared memory. Its lines run the same way as in the operand, so that it is copied as it is.
template <int Outer, bool DepthIsFastest>
struct TileLayout {
  static constexpr bool kDepthIsFastest = DepthIsFastest;
  static constexpr int kOuter = Outer;
  static constexpr int kLines = DepthIsFastest ? Outer : kTileK;
  static constexpr int kLength = DepthIsFastest ? kTileK : Outer;

#ifdef UNIT_IS_wgmma
  // The hardware's 128-byte swizzle: slabs of 64 elements' width, in which each line permutes its runs of 8.
  static constexpr int kSlab = kLines * 64;
  static constexpr int kSize = kLines * kLength;

  __device__ static int place(unsigned line, unsigned position) {
    return position / 64 * kSlab + line * 64 + (position % 64 ^ line % 8 * 8);
  }

  // The place of the sum of two points. The second's line is a multiple of 8, and their positions have no bit in
  // common.
  __device__ static Element* moved(Element* tile, int from, unsigned line, unsigned position) {
    return tile + (from ^ position % 64) + place(line, position / 64 * 64);
  }
#else
  // The padding puts the lines that a warp reads at once into different banks.
  static constexpr int kPitch = kLength + (sizeof(Element) == 2 ? 8 : 4);
  static constexpr int kSize = kLines * kPitch;

  __device__ static int place(int line, int position) { return line * kPitch + position; }
  __device__ static Element* moved(Element* tile, int from, int line, int position) {
    return tile + from + place(line, position);
  }
#endif

  __device__ static int at(int outer, int depth) { return DepthIsFastest ? place(outer, depth) : place(depth, outer); }
};

// Where this thread's warp lies in the block's tile.
struct WarpPlace {
  unsigned warp = threadIdx.x / 32;
  unsigned lane = threadIdx.x % 32;
  int row = warp / (kTileN / kWarpN) * kWarpM;
  int column = warp % (kTileN / kWarpN) * kWarpN;
};

// The work of one block at one time: a tile of one product, and the steps of one slice of the depth.
template <typename Problem>
struct Tile {
  using Index = typename Problem::Index;

  Index batch, row, column;
  unsigned slice, first_step, end_step;

  __device__ static unsigned down(const Problem& problem) {
    return max(1u, static_cast<unsigned>(tiles_in<Index>(problem.c(0).rows.extent, kTileM)));
  }
  __device__ static unsigned across(const Problem& problem) {
    return max(1u, static_cast<unsigned>(tiles_in<Index>(problem.c(0).columns.extent, kTileN)));
  }

  // Numbers go down bands of tiles, so that those which run together share most of their inputs in the L2 cache.
  __device__ Tile(const Problem& problem, unsigned number, unsigned slice, unsigned slices) : slice(slice) {
    constexpr unsigned kBand = kTileN > kTileM ? 16 : 8;
    const unsigned in_product = down(problem) * across(problem);
    batch = Problem::kBatches > 1 ? number / in_product : 0;
    number -= batch * in_product;
    const unsigned top = number / kBand / across(problem) * kBand;
    const unsigned height = min(kBand, down(problem) - top);
    const unsigned in_band = number - top * across(problem);
    row = static_cast<Index>(top + in_band % height) * kTileM;
    column = static_cast<Index>(in_band / height) * kTileN;

    const auto steps = static_cast<unsigned>(tiles_in<Index>(problem.a(0).depth.extent, kTileK));
    const unsigned each = steps / slices, longer = steps % slices;
    first_step = slice * each + min(slice, longer);
    end_step = first_step + each + (slice < longer);
  }
};

// Takes runs of results by their place in a tile, and drops what lies outside the output.
template <typename C, typename Index>
struct TileWriter {
  using Value = typename C::Value;

  C c;
  Index first_row, first_column;
  int rows_left = left_in_tile<Index>(c.rows.extent, first_row, kTileM);
  int columns_left = left_in_tile<Index>(c.columns.extent, first_column, kTileN);

  template <int Length, typename Given>
  __device__ void operator()(int row, int column, const Run<Length, Given> run) const {
    if (row < rows_left) c.write(Index(first_row + row), Index(first_column + column), run, columns_left - column);
  }
};

template <typename C, typename Problem>
__device__ auto writer_for(const C& c, const Tile<Problem>& tile) {
  return TileWriter<C, typename Problem::Index>{c, tile.row, tile.column};
}

#endif
