// C = A B on Hopper, for operands that the copy engine can read. A block stays resident and takes tiles in turn. Its
// last warp only asks for the operands' tiles, and runs ahead into the next result while the others multiply and write.
// Launched in clusters of two, neighbouring blocks make tiles that lie one above the other, and each loads half of B's.
// The sums are added in the same order as in tiled.cuh, so the bits are the same.
#ifdef UNIT_IS_wgmma

constexpr int kWarps = kThreads / 32, kMappedThreads = kThreads + 32;
constexpr int kBoxSize = 64 * 64, kMappedStageSize = (kTileM + kTileN) * kTileK;

// A block's shared memory, whose size the host knows too.
struct Pipeline {
  Element stages[kStages][kMappedStageSize];
  Element strips[kWarps][2][kStripSize];
  Barrier filled[kStages], emptied[kStages];
};

// A place in the ring of stages, and the parity of the lap.
struct Turn {
  unsigned stage = 0, parity = 0;

  __device__ void advance() {
    if (++stage < kStages) return;
    stage = 0;
    parity ^= 1;
  }
};

template <typename Problem>
class MappedBlock {
 public:
  __device__ MappedBlock(const Problem& problem, unsigned slices, const TensorMaps& maps, Pipeline& pipeline)
      : problem_(problem), slices_(slices), maps_(maps), pipeline_(pipeline) {}

  __device__ void prepare() const {
    if (threadIdx.x == kThreads) {
      maps_.a.prefetch();
      maps_.b.prefetch();
      for (Barrier& barrier : pipeline_.filled) barrier.prepare(1);
      for (Barrier& barrier : pipeline_.emptied) barrier.prepare(is_paired_ ? 2 * kWarps : kWarps);
      asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    __syncthreads();
    meet_partner();
  }

  // A block may signal its partner's barriers only while they exist.
  __device__ void meet_partner() const {
    if (is_paired_) asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  }

  __device__ __forceinline__ void load_tiles() const {
    const unsigned bytes = kTileM / 64 * maps_.box_bytes_a + kTileN / 64 * maps_.box_bytes_b;
    Turn turn;
    for (unsigned number = blockIdx.x; number < tiles_ * slices_; number += gridDim.x) {
      const Tile<Problem> tile = tile_at(number);
#pragma unroll 1
      for (unsigned step = tile.first_step; step < tile.end_step; ++step, turn.advance()) {
        Element* const stage = pipeline_.stages[turn.stage];
        Barrier& filled = pipeline_.filled[turn.stage];
        pipeline_.emptied[turn.stage].wait(turn.parity ^ 1);
        filled.arrive_expecting(bytes);
#pragma unroll
        for (int box = 0; box < kTileM / 64; ++box) {
          start_box_load(stage + box * kBoxSize, maps_.a, corner_in<A>(tile.row + 64 * box, step, tile.batch), filled,
                         false);
        }
#pragma unroll
        for (int box = 0; box < kTileN / 64; ++box) {
          if (is_paired_ && box % 2 != blockIdx.x % 2) continue;
          start_box_load(stage + LayoutA::kSize + box * kBoxSize, maps_.b,
                         corner_in<B>(tile.column + 64 * box, step, tile.batch), filled, is_paired_);
        }
      }
    }
  }

  __device__ __forceinline__ void multiply_tiles(Sum* partials) const {
    Turn turn;
    unsigned strips_sent = 0;
    for (unsigned number = blockIdx.x; number < tiles_ * slices_; number += gridDim.x) {
      const Tile<Problem> tile = tile_at(number);
      Unit<LayoutA, LayoutB> unit;
      unsigned in_use = 0;
#pragma unroll 1
      for (unsigned step = tile.first_step; step < tile.end_step; ++step, turn.advance()) {
        pipeline_.filled[turn.stage].wait(turn.parity);
        unit.add_product(pipeline_.stages[turn.stage], pipeline_.stages[turn.stage] + LayoutA::kSize, [] {});
        if (step != tile.first_step) give_back(in_use);
        in_use = turn.stage;
      }
      unit.finish_products();
      give_back(in_use);

      Element* const room = pipeline_.strips[threadIdx.x / 32][0];
      if (slices_ > 1) {
        unit.store_through(room, writer_for(partial_sums(problem_, partials, tile.slice, tile.batch), tile));
      } else if (maps_.has_c) {
        send_results(unit, tile, strips_sent);
      } else {
        unit.store_through(room, writer_for(problem_.c(tile.batch), tile));
      }
    }
    wait_for_box_stores<0>();
  }

 private:
  using Index = typename Problem::Index;
  using A = decltype(Problem().a(0));
  using B = decltype(Problem().b(0));
  using C = decltype(Problem().c(0));
  using LayoutA = TileLayout<kTileM, A::kDepthIsFastest>;
  using LayoutB = TileLayout<kTileN, B::kDepthIsFastest>;

  __device__ Tile<Problem> tile_at(unsigned number) const {
    return {problem_, number % tiles_, number / tiles_, slices_};
  }

  template <typename Source>
  __device__ static Corner corner_in(Index outer, unsigned step, Index batch) {
    using Outer = decltype(Source::outer);
    using Depth = decltype(Source::depth);
    const Index depth = static_cast<Index>(step) * kTileK;
    return Source::kDepthIsFastest ? Corner::of<Depth, Outer, typename Problem::Batch>(depth, outer, batch)
                                   : Corner::of<Outer, Depth, typename Problem::Batch>(outer, depth, batch);
  }

  __device__ void give_back(unsigned stage) const {
    const unsigned lane = threadIdx.x % 32;
    if (is_paired_) {
      if (lane < 2) pipeline_.emptied[stage].arrive_in(lane);
    } else if (lane == 0) {
      pipeline_.emptied[stage].arrive();
    }
  }

  // A warp fills one of its two strips while the copy engine reads the other.
  __device__ __forceinline__ void send_results(const Unit<LayoutA, LayoutB>& unit, const Tile<Problem>& tile,
                                               unsigned& strips_sent) const {
    const C c = problem_.c(0);
#pragma unroll
    for (int strip = 0; strip < unit.kStrips; ++strip) {
      const Index row = tile.row + unit.row_of(strip), column = tile.column + unit.column_of(strip);
      if (row >= c.rows.extent || column >= c.columns.extent) continue;
      Element* const room = pipeline_.strips[threadIdx.x / 32][strips_sent++ % 2];
      wait_for_box_stores<1>();
      __syncwarp();
      unit.write_strip(strip, room);
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      __syncwarp();
      if (threadIdx.x % 32 != 0) continue;
      start_box_store(
          maps_.c,
          Corner::of<decltype(C::columns), decltype(C::rows), typename Problem::Batch>(column, row, tile.batch), room);
    }
  }

  const Problem& problem_;
  unsigned slices_;
  const TensorMaps& maps_;
  Pipeline& pipeline_;
  unsigned tiles_ = static_cast<unsigned>(Problem::kBatches > 0 ? Problem::kBatches : 1) *
                    Tile<Problem>::down(problem_) * Tile<Problem>::across(problem_);
  bool is_paired_ = __clusterSizeInBlocks() > 1;
};

// No slice may be empty.
template <typename Problem>
__device__ __forceinline__ void multiply_mapped(const Problem& problem, Sum* partials, unsigned slices,
                                                const TensorMaps& maps) {
  extern __shared__ __align__(1024) unsigned char shared_bytes[];
  const MappedBlock<Problem> block(problem, slices, maps, *reinterpret_cast<Pipeline*>(shared_bytes));
  block.prepare();
  wait_for_earlier_kernels();
  if (__shfl_sync(~0u, threadIdx.x / 32, 0) < kWarps) {
    block.multiply_tiles(partials);
  } else {
    if (threadIdx.x == kThreads) block.load_tiles();
    __syncwarp();
  }
  block.meet_partner();
}

#endif
