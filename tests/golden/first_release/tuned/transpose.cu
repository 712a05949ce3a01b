using T = $T$;
constexpr int kTile = 32;

// Goes through shared memory, so that both its reads and its writes are of whole rows.
__global__ void transpose(const T* in, T* out, int side) {
  __shared__ T tile[kTile][kTile + 1];
  const int left = blockIdx.x * kTile, top = blockIdx.y * kTile;
  for (int row = threadIdx.y; row < kTile; row += $ROWS$) {
    if (top + row < side && left + threadIdx.x < side)
      tile[row][threadIdx.x] = in[(top + row) * side + left + threadIdx.x];
  }
  __syncthreads();
  for (int row = threadIdx.y; row < kTile; row += $ROWS$) {
    if (left + row < side && top + threadIdx.x < side)
      out[(left + row) * side + top + threadIdx.x] = tile[threadIdx.x][row];
  }
}

// Slow, but plainly right.
__global__ void transpose_plainly(const T* in, T* out, int side) {
  for (int column = threadIdx.x; column < side; column += blockDim.x)
    out[column * side + blockIdx.x] = in[blockIdx.x * side + column];
}
