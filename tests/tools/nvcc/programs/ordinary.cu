#include <cuda.h>
#include <cuda_runtime.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <map>
#include <string>
#include <vector>

using namespace std;
using std::cout;

#define BOTH __host__ __device__
#define CHECK(call) do { if ((call) != cudaSuccess) { cout << #call << "}" << endl; exit(1); } } while (0)
#define TWICE(type) extern "C" __global__ void twice_##type(type* x) { *x *= 2; } void report_##type() { cout << 1; }

/* __global__ void in_a_comment() { */
const char* usage = R"text(
  __global__ void in_a_string() { " )"
)text";
const string title = "title";
const int size_on_host = atoi(getenv("SIZE"));
static vector<int> history{1, 2, 3};
map<string, vector<pair<int, int>>> table;
int calls = 0, *last_call = &calls;
void (*handler)(int) = nullptr;
dim3 block(16, 16);
const float x = sqrtf(2.f) + std::pow(2, 0.5);  // Kernels have an x of their own.
const dim3 tile(2, 2);
struct { int verbose; } flags;

constexpr int square(int x) { return x * x; }
template <int N> constexpr int power_of_two() { return N < 1 ? 1 : 2 * power_of_two<(N > 0 ? N - 1 : 0)>(); }
constexpr int kTile = square(4);
const unsigned kRows(kTile / 2);
enum class Mode : char { fast, exact };
enum { kFirst = 1 << 2, kSecond };
__constant__ float weights[kTile];
static __device__ int only_the_host_reads_this;

struct Settings {
  Settings() : factor(1), log(nullptr) {}
  explicit Settings(const string& text) : factor{stof(text)}, log{stdout} {}
  ~Settings() {}
  void print() const { cout << factor; }
  friend ostream& operator<<(ostream& out, const Settings& settings) { return out << settings.factor; }
  BOTH float apply(float x) const { return x * factor; }
  __device__ float limit() const;
  static int instances;
  static constexpr int kLanes = 32;
  constexpr int lanes() const { return kLanes; }

  float factor;

 private:
  FILE* log;
};
int Settings::instances = 0;
__device__ float Settings::limit() const { return factor * lanes(); }

class Logger {
 public:
  virtual ~Logger() = default;
  virtual void write(const string& line) { lines.push_back(line); }

 private:
  vector<string> lines;
};

typedef struct { int hits; } Counter, *CounterPointer;

__global__ void scale(float* x, Settings settings, Mode mode) {
  __shared__ float tile[kRows][power_of_two<3>()];
#pragma unroll
  for (int i = 0; i < kSecond; ++i) tile[i][0] = weights[i];
  *x = mode == Mode::fast ? settings.apply(tile[threadIdx.x][0]) : std::min(settings.limit(), 1.f);
}

namespace outer { namespace inner {
void on_host() try { throw 1; } catch (int) { } catch (...) { }
__global__ void count(CounterPointer counter) { counter->hits += INT_MAX / kTile + M_PI; }
} }

extern "C" {
void entry_point() {
#pragma omp parallel for
  for (int i = 0; i < 4; ++i) printf("%c", '}');
}
__global__ void plain_c() {}
}

TWICE(float)
TWICE(int)

#ifdef NEVER
int main(int argc) {
#else
int main() {
#endif
  scale<<<1, block>>>(nullptr, Settings("2"), Mode::fast);
  CHECK(cudaMemcpyFromSymbol(&calls, only_the_host_reads_this, sizeof(int)));
}
