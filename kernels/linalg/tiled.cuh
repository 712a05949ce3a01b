// C = A B, one tile for each block. While a Unit multiplies one pair of tiles, the next pairs are on their way.
#ifndef UNIT_IS_direct

// A thread needs about as many registers again as its sums take. With 64, it does better with a few more.
constexpr int kSumRegisters = kWarpM * kWarpN / 32 * sizeof(Sum) / 4;
constexpr bool kTakesMore = kSumRegisters == 64 && (sizeof(Element) == 8 || (sizeof(Element) == 4 && kThreads < 256));
constexpr int kRegisters = kTakesMore ? 168 : kSumRegisters < 64 ? 128 : 2 * kSumRegisters;
constexpr int kResidentBlocks = kThreads * kRegisters < 65536 ? 65536 / (kThreads * kRegisters) : 1;

// The grid has the tiles along x, and the slices of the depth along y.
template <typename Problem>
__device__ __forceinline__ void multiply(const Problem& problem, Sum* partials) {
  using Index = typename Problem::Index;
  using A = decltype(problem.a(0));
  using B = decltype(problem.b(0));
  using LayoutA = TileLayout<kTileM, A::kDepthIsFastest>;
  using LayoutB = TileLayout<kTileN, B::kDepthIsFastest>;
  constexpr int kStageSize = LayoutA::kSize + LayoutB::kSize;
  constexpr int kAhead = kStages - 1 - Unit<LayoutA, LayoutB>::kTilesInFlight;
  static_assert(kStages * kStageSize * sizeof(Element) <= kSharedBytes, "SHARED_BYTES is derived, and cannot be set");
  extern __shared__ __align__(1024) unsigned char shared_bytes[];
  Element* const shared = reinterpret_cast<Element*>(shared_bytes);

  const Tile<Problem> tile(problem, blockIdx.x, blockIdx.y, gridDim.y);
  TileCopier<LayoutA, A, Index> copier_a(problem.a(tile.batch), tile.row, tile.first_step);
  TileCopier<LayoutB, B, Index> copier_b(problem.b(tile.batch), tile.column, tile.first_step);
  const unsigned quick_a = min(copier_a.end_of_quick_steps(), tile.end_step);
  const unsigned quick_b = min(copier_b.end_of_quick_steps(), tile.end_step);
  const auto start_slow_copies = [&](unsigned step, unsigned stage) {
    if (__builtin_expect(step < min(quick_a, quick_b) || step >= tile.end_step, true)) return;
    if (step >= quick_a) copier_a.start_slow_step(shared + stage * kStageSize, step);
    if (step >= quick_b) copier_b.start_slow_step(shared + stage * kStageSize + LayoutA::kSize, step);
  };
  const auto start_quick_copies = [&](unsigned step, unsigned stage) {
    copier_a.start_quick_step(shared + stage * kStageSize, step, step < quick_a);
    copier_b.start_quick_step(shared + stage * kStageSize + LayoutA::kSize, step, step < quick_b);
    end_copy_group();
  };
  const auto after = [](unsigned stage) { return stage + 1 == kStages ? 0 : stage + 1; };

  wait_for_earlier_kernels();
#pragma unroll 1
  for (unsigned stage = 0; stage < kAhead; ++stage) {
    start_slow_copies(tile.first_step + stage, stage);
    start_quick_copies(tile.first_step + stage, stage);
  }
  Unit<LayoutA, LayoutB> unit;
  unsigned read = 0, written = kAhead;
#pragma unroll 1
  for (unsigned step = tile.first_step; step < tile.end_step; ++step, read = after(read), written = after(written)) {
    wait_for_copies<kAhead - 1>();
    start_slow_copies(step + kAhead, written);
    // Each unit knows where in its step these copies cost least.
    unit.add_product(shared + read * kStageSize, shared + read * kStageSize + LayoutA::kSize,
                     [&] { start_quick_copies(step + kAhead, written); });
  }
  unit.finish_products();
  let_adding_start();
  if (gridDim.y == 1) return unit.store_results(shared, writer_for(problem.c(tile.batch), tile));
  unit.store_results(shared, writer_for(partial_sums(problem, partials, tile.slice, tile.batch), tile));
}

#endif
