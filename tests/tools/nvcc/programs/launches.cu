#include <cstdlib>
#include <string>
#include <vector>

struct Point { float x, y; };
struct Negate { __device__ float operator()(float x) const { return -x; } };

template <class T, int N> __global__ void fill(T* out) { *out = N; }
template <class T> __global__ void copy(T* to, const T* from, int count) { to[count] = *from; }
template <int N> __global__ void pick(int* out) { *out = N; }
template <int N> __global__ void pick(float* out) { *out = N; }
template <class T> __global__ void never_launched(T*) {}
namespace ops {
template <class F, class... T> __global__ void apply(F, T...) {}
}

template __global__ void fill<unsigned, 7>(unsigned*);
void (*const kTable[])(double*) = {fill<double, 6>};
static short* global_buffer;
struct Buffers { std::string name; long* device; };
int* allocate(const std::string& name);

#define DISPATCH(flag, NAME, ...) [&] { if (flag) { constexpr int NAME = 3; return __VA_ARGS__(); } }()

int main(int argc, char** argv) {
  const int count = std::atoi(argv[1]);
  constexpr int kSide = 8;
  const int area = kSide * kSide;
  using Real = float;
  typedef int Index;
  double *to, *from = nullptr;
  Point* points[2];
  Buffers buffers;
  std::vector<char> letters(count);

  fill<Real, 16><<<count, 1>>>(nullptr);
  if (argc > 2) fill<Index, area> << <1, 1>> >(nullptr);
  else for (int i = 0; i < count; ++i) copy<<<1, 1, 0, 0>>>(to, from, count < i ? rand() : 0);
  switch (argc) {
    case 1: { typedef short Index; fill<Index, 2><<<1, 1>>>(nullptr); break; }
    default: copy<<<dim3(1, 2), 1>>>(points[0], points[1], 1);
  }
  DISPATCH(argc > 3, kWidth, [&] { fill<char, kWidth><<<1, 1>>>(nullptr); });
  auto kernel = fill<long, 4>;
  kernel<<<1, 1>>>(nullptr);
  do cudaLaunchKernel((void*)fill<bool, 5>, 1, 1, nullptr, 0, 0); while (false);

  copy<<<1, 1>>>(letters.data(), &letters[0], letters.size());
  copy<<<1, 1>>>(global_buffer, global_buffer + count, 1);
  copy<<<1, 1>>>(buffers.device, buffers.device, 1);
  std::vector<float*> rows;
  for (auto row : rows) copy<<<1, 1>>>(row, rows.at(0), 1);
  auto* made = allocate("made");
  copy<<<1, 1>>>(made, made, 1);
  ops::apply<<<1, 1>>>(Negate{}, 1.f);
  ops::apply<<<1, 1>>>(Negate(), argc, count);
  pick<1><<<1, 1>>>(made);
  pick<2><<<1, 1>>>(reinterpret_cast<float*>(to));
}
