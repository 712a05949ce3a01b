// For products that use each element only a few times: matrices by vectors, dot products, and tiny matrices. Tiles in
// shared memory would only be in the way, so each thread reads straight from global memory. It makes a patch of
// THREAD_M by THREAD_N results, THREAD_K deep at a time.
#ifdef UNIT_IS_direct

constexpr int kThreadM = $THREAD_M$, kThreadN = $THREAD_N$, kThreadK = $THREAD_K$;
constexpr int kResidentBlocks = 2;

// One step's elements of an operand, for Count indices of its outer axis. It is read in runs if IsWhole.
template <typename Source, int Count, bool IsWhole>
class Piece {
 public:
  static constexpr int kAlong = Source::kDepthIsFastest ? kThreadK : Count;
  static constexpr int kRunLength = IsWhole ? least(Source::kRunLength, kAlong & -kAlong) : 1;

  template <typename Index>
  __device__ static bool can_be_whole(const Source& source, Index outer) {
    return kRunLength == 1 ||
           (source.alignment.allows(kRunLength) && (Source::kDepthIsFastest || outer + Count <= source.outer.extent));
  }

  // Past the end of the outer axis it reads the last line again, for results that nobody writes.
  template <typename Index>
  __device__ __forceinline__ void read(const Source& source, Index outer, Index depth) {
#pragma unroll
    for (int i = 0; i < Count; i += kOuterRun) {
      const Index line = i == 0 || kOuterRun > 1 || outer + i < source.outer.extent ? outer + i : outer;
#pragma unroll
      for (int k = 0; k < kThreadK; k += kDepthRun) {
        if (!IsWhole && depth + k >= source.depth.extent) continue;
        const Element* const from = source.data + source.outer.offset(line) + source.depth.offset(depth + k);
        runs_[i / kOuterRun][k / kDepthRun] = *reinterpret_cast<const Stored*>(from);
      }
    }
  }

  __device__ Sum at(int i, int k) const {
    const Stored& run = runs_[i / kOuterRun][k / kDepthRun];
    const int place = i % kOuterRun + k % kDepthRun;
#ifdef PTX_OF_16_BITS
    const auto bits = static_cast<unsigned short>(run.values[place / 2] >> place % 2 * 16);
    return static_cast<Sum>(reinterpret_cast<const Element&>(bits));
#else
    return run.values[place];
#endif
  }

 private:
  static constexpr int kOuterRun = Source::kDepthIsFastest ? 1 : kRunLength, kDepthRun = kRunLength / kOuterRun;
#ifdef PTX_OF_16_BITS
  using Stored = Bits<Run<kRunLength>>;  // A pair stays in one register until it is used.
#else
  using Stored = Run<kRunLength>;
#endif

  Stored runs_[Count / kOuterRun][kThreadK / kDepthRun]{};
};

// Adds the steps from `step` to `end` that are `apart`. The loads of AtOnce steps overlap.
template <bool IsWhole, int AtOnce, typename A, typename B, typename Index>
__device__ __forceinline__ void add_steps(const A& a, const B& b, Index row, Index column, Index step, Index end,
                                          unsigned apart, Sum (&sums)[kThreadM * kThreadN]) {
#pragma unroll 1
  for (; step < end; step += AtOnce * apart) {
    Piece<A, kThreadM, IsWhole> of_a[AtOnce];
    Piece<B, kThreadN, IsWhole> of_b[AtOnce];
#pragma unroll
    for (int nth = 0; nth < AtOnce; ++nth) {
      const Index own = step + nth * apart;
      if (own >= end) continue;
      of_a[nth].read(a, row, own * kThreadK);
      of_b[nth].read(b, column, own * kThreadK);
    }
    // With registers to spare, each round is summed by itself, which makes long sums more exact.
    constexpr bool kIsApart = kThreadM * kThreadN <= 4;
    Sum own[kThreadM * kThreadN]{};
#pragma unroll
    for (int k = 0; k < AtOnce * kThreadK; ++k) {
#pragma unroll
      for (int i = 0; i < kThreadM * kThreadN; ++i) {
        Sum& sum = kIsApart ? own[i] : sums[i];
        sum = fma(of_a[k / kThreadK].at(i / kThreadN, k % kThreadK), of_b[k / kThreadK].at(i % kThreadN, k % kThreadK),
                  sum);
      }
    }
#pragma unroll
    for (int i = 0; i < kThreadM * kThreadN; ++i) sums[i] = kIsApart ? sums[i] + own[i] : sums[i];
  }
}

template <typename C, typename Index>
__device__ __forceinline__ void write_patch(const C& c, Index row, Index column,
                                            const Sum (&sums)[kThreadM * kThreadN]) {
#pragma unroll
  for (int i = 0; i < kThreadM; ++i) {
    Run<kThreadN, Sum> run;
#pragma unroll
    for (int j = 0; j < kThreadN; ++j) run.values[j] = sums[i * kThreadN + j];
    if (row + i < c.rows.extent) c.write(row + i, column, run, left_in_tile<Index>(c.columns.extent, column, kThreadN));
  }
}

// Threads that differ in x or z make different patches. Those that differ in y, in the block and in the grid, take the
// steps of one patch in turn.
template <typename Problem>
__device__ __forceinline__ void multiply(const Problem& problem, Sum* partials) {
  using Index = typename Problem::Index;
  extern __shared__ __align__(16) unsigned char shared_bytes[];
  const Index rows = problem.c(0).rows.extent, columns = problem.c(0).columns.extent;
  const Index down = max(Index(1), tiles_in(rows, kThreadM)), across = max(Index(1), tiles_in(columns, kThreadN));
  const Index patch = (Index(blockIdx.x) * blockDim.z + threadIdx.z) * blockDim.x + threadIdx.x;
  const Index column = patch % across * kThreadN, row = patch / across % down * kThreadM;
  const bool is_inside = patch < down * across * Problem::kBatches;
  const Index batch = Problem::kBatches > 1 && is_inside ? patch / across / down : 0;
  const auto a = problem.a(batch);
  const auto b = problem.b(batch);

  wait_for_earlier_kernels();
  Sum sums[kThreadM * kThreadN]{};
  if (is_inside) {
    const Index first = blockIdx.y * blockDim.y + threadIdx.y, depth = a.depth.extent;
    const unsigned apart = gridDim.y * blockDim.y;
    Index rest = first;
    if (Piece<decltype(a), kThreadM, true>::can_be_whole(a, row) &&
        Piece<decltype(b), kThreadN, true>::can_be_whole(b, column)) {
      const Index whole = depth / kThreadK;
      add_steps<true, kUnroll>(a, b, row, column, first, whole, apart, sums);
      rest = depth % kThreadK != 0 && whole % apart == first ? whole : depth;
    }
    add_steps<false, 1>(a, b, row, column, rest, tiles_in(depth, kThreadK), apart, sums);
  }
  let_adding_start();
  add_along_y(sums, reinterpret_cast<Sum*>(shared_bytes));
  if (!is_inside || threadIdx.y != 0) return;
  if (gridDim.y == 1) return write_patch(problem.c(batch), row, column, sums);
  write_patch(partial_sums(problem, partials, blockIdx.y, batch), row, column, sums);
}

#endif
