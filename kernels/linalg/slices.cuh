// A result with too few tiles to fill the GPU has its depth cut into slices. Each slice writes its partial sums to
// scratch memory, and a second launch adds them up in a fixed order.

constexpr int kPartialRun = 16 / sizeof(Sum);

// One slice's sums for one product. They are dense but for the padding of each row to whole runs.
template <typename Problem>
__device__ auto partial_sums(const Problem& problem, Sum* partials, unsigned slice, Offset batch) {
  const Offset rows = problem.c(0).rows.extent, columns = problem.c(0).columns.extent;
  const Offset pitch = tiles_in(columns, kPartialRun) * kPartialRun;
  return Output<Sum, StridedAxis, DenseAxis, kPartialRun>{partials + (slice * Problem::kBatches + batch) * rows * pitch,
                                                          {rows, pitch},
                                                          {columns},
                                                          static_cast<const Sum*>(nullptr)};
}

// Adds up the values of the threads that differ only in threadIdx.y, and gives the totals to the first of them. The
// block's extents are powers of two, and `shared` has room for every thread's values.
template <int Count>
__device__ void add_along_y(Sum (&values)[Count], Sum* shared) {
  const unsigned team = blockDim.x * blockDim.y, threads = team * blockDim.z;
#pragma unroll 1
  for (unsigned distance = blockDim.x; distance < min(team, 32u); distance *= 2) {
#pragma unroll
    for (Sum& value : values) value += __shfl_xor_sync(~0u, value, distance);
  }
  const unsigned apart = max(blockDim.x, 32u);
  if (apart >= team) return;
  Sum* const own = shared + threadIdx.z * team + threadIdx.y * blockDim.x + threadIdx.x;
#pragma unroll
  for (int i = 0; i < Count; ++i) own[i * threads] = values[i];
  __syncthreads();
  if (threadIdx.y != 0) return;
#pragma unroll 1
  for (unsigned other = apart; other < team; other += apart) {
#pragma unroll
    for (int i = 0; i < Count; ++i) values[i] += own[i * threads + other];
  }
}

constexpr int kAddingThreads = 256;

// Launch blocks of kAddingThreads. Along x they take runs of results, and along y they share the slices.
template <typename Problem>
__device__ void add_slices(const Problem& problem, Sum* partials, unsigned slices) {
  using Index = typename Problem::Index;
  constexpr unsigned kAtOnce = 8;
  __shared__ Sum shared[kAddingThreads * kPartialRun];
  const unsigned rows = max(1u, static_cast<unsigned>(problem.c(0).rows.extent));
  const unsigned columns = max(1u, static_cast<unsigned>(problem.c(0).columns.extent));
  const unsigned in_row = tiles_in(columns, kPartialRun),
                 runs = static_cast<unsigned>(Problem::kBatches) * rows * in_row;
  const unsigned run = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned column = run % in_row * kPartialRun, row = run / in_row % rows, batch = run / in_row / rows;
  const auto* const first = reinterpret_cast<const Run<kPartialRun, Sum>*>(partials) + run;

  wait_for_earlier_kernels();
  Run<kPartialRun, Sum> total{};
#pragma unroll 1
  for (unsigned slice = threadIdx.y; slice < slices && run < runs; slice += kAtOnce * blockDim.y) {
    Run<kPartialRun, Sum> parts[kAtOnce]{};
#pragma unroll
    for (unsigned i = 0; i < kAtOnce; ++i) {
      if (slice + i * blockDim.y < slices) parts[i] = first[(slice + i * blockDim.y) * runs];
    }
#pragma unroll
    for (const auto& part : parts) {
#pragma unroll
      for (int i = 0; i < kPartialRun; ++i) total.values[i] += part.values[i];
    }
  }
  add_along_y(total.values, shared);
  if (threadIdx.y == 0 && run < runs) problem.c(batch).write(Index(row), Index(column), total, columns - column);
}
