// A block of 32 threads sorts, adds and draws numbers.
#include <cub/cub.cuh>
#include <curand_kernel.h>

extern "C" __global__ void run(const int* in, double* out) {
  using Sort = cub::BlockRadixSort<int, 32, 1>;
  using Reduce = cub::BlockReduce<int, 32>;
  using Scan = cub::WarpScan<int>;
  __shared__ Sort::TempStorage for_sort;
  __shared__ Reduce::TempStorage for_reduce;
  __shared__ Scan::TempStorage for_scan;

  const cub::CacheModifiedInputIterator<cub::LOAD_LDG, int> numbers(in);
  int key[1] = {threadIdx.x < 20 ? numbers[threadIdx.x] : 1000}, before;
  Sort(for_sort).Sort(key);
  Scan(for_scan).ExclusiveSum(key[0], before);
  const int total = Reduce(for_reduce).Sum(key[0]);
  out[threadIdx.x] = key[0];
  out[32 + threadIdx.x] = before;
  if (threadIdx.x != 0) return;

  out[64] = total;
  out[65] = cub::ArgIndexInputIterator<const int*>(in)[3].key;
  curandStatePhilox4_32_10_t philox;
  curandState xorwow;
  curand_init(in[0], 1, 2, &philox);
  curand_init(in[1], 1, 2, &xorwow);
  out[66] = curand(&philox);
  out[67] = curand_uniform(&xorwow);
  out[68] = curand_normal(&philox);
}
