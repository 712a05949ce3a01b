// Thrust's types and algorithms in one thread. The test gives the kernel 20 numbers, and compares what it writes.
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/complex.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/functional.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/merge.h>
#include <thrust/pair.h>
#include <thrust/partition.h>
#include <thrust/random.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/tuple.h>
#include <thrust/unique.h>

static_assert(THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA);

struct Square {
  __host__ __device__ int operator()(int x) const { return x * x; }
};

class Doubled
    : public thrust::iterator_adaptor<Doubled, const int*, int, thrust::use_default, thrust::use_default, int> {
 public:
  __device__ Doubled(const int* place) : Doubled::iterator_adaptor(place) {}

 private:
  friend class thrust::iterator_core_access;
  __device__ int dereference() const { return 2 * *base(); }
};

__global__ void takes_types(thrust::complex<float>, thrust::pair<char, double>, thrust::tuple<char, double, short>,
                            thrust::device_ptr<int>, thrust::counting_iterator<int>,
                            thrust::zip_iterator<thrust::tuple<int*, thrust::constant_iterator<char>>>) {}

extern "C" __global__ void run(const int* in, double* out) {
  constexpr int n = 20;
  const auto seq = thrust::seq;
  const auto is_odd = [](auto x) { return x % 2 != 0; };
  int keys[n], places[n], other[2 * n];

  thrust::copy(seq, in, in + n, keys);
  thrust::sequence(seq, places, places + n);
  thrust::stable_sort_by_key(seq, keys, keys + n, places);
  out = thrust::copy_n(seq, thrust::make_permutation_iterator(in, places), n, out);
  *out++ = thrust::lower_bound(seq, keys, keys + n, 7) - keys;
  *out++ = thrust::binary_search(thrust::device, keys, keys + n, 7);
  *out++ = thrust::reduce(seq, in, in + n);
  *out++ = thrust::reduce(thrust::device, Doubled(in), Doubled(in + n), 0, thrust::maximum<int>());
  *out++ = thrust::transform_reduce(seq, in, in + n, Square(), 0, thrust::plus<int>());
  *out++ = thrust::inner_product(seq, in, in + n, thrust::make_counting_iterator(0), 0);
  *out++ = thrust::count_if(seq, in, in + n, is_odd);
  *out++ = *thrust::minmax_element(seq, in, in + n).first;
  *out++ = thrust::find(seq, in, in + n, keys[n - 1]) - in;
  *out++ = thrust::merge(seq, keys, keys + n, keys, keys + n, other) - other;
  *out++ = thrust::unique(seq, other, other + 2 * n) - other;
  *out++ = thrust::remove_if(seq, keys, keys + n, is_odd) - keys;
  *out++ = thrust::stable_partition(seq, places, places + n, is_odd) - places;
  thrust::transform(seq, in, in + n, keys, 3 * thrust::placeholders::_1 + 1);
  const auto both = thrust::make_zip_iterator(thrust::make_tuple(keys + 0, places + 0));
  thrust::sort(seq, both, both + n, thrust::greater<thrust::tuple<int, int>>());
  const auto [key, place] = *both;
  *out++ = key + place;
  *out++ = thrust::reduce_by_key(seq, keys, keys + n, places, thrust::make_discard_iterator(), other).second - other;
  const auto squares = thrust::make_transform_iterator(thrust::make_reverse_iterator(in + n), Square());
  out = thrust::inclusive_scan(seq, squares, squares + n, out);

  thrust::default_random_engine engine(in[0]);
  *out++ = thrust::uniform_int_distribution<int>(0, 1000)(engine);
  *out++ = thrust::normal_distribution<float>()(engine);
  const thrust::complex<double> z(in[0], in[1]);
  *out++ = thrust::abs(thrust::pow(z, 2) + thrust::sqrt(z) * thrust::exp(thrust::complex<float>(0, in[2])));
}
