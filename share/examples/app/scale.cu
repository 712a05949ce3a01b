// Multiplies `count` values by $FACTOR$. Launch it with THREADS threads a block.
template <typename T>
__global__ void __launch_bounds__($THREADS$) scale(T* values, int count) {
  const int index = blockIdx.x * $THREADS$ + threadIdx.x;
  if (index < count) values[index] *= $FACTOR$;
}
