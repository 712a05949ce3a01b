#include <cstdio>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

template <class T, int N> __global__ void work(T* out) { *out = N; }

template <class T, int N> void halve(T* data, cudaStream_t stream = 0);
template <class T, int N> void halve(T* data, cudaStream_t stream) {
  work<T, N><<<1, 1, 0, stream>>>(data);
  if constexpr (N > 1) halve<T, N / 2>(data);
}

template <class T> std::string by_type(const std::vector<T>& values, FILE* log) {
  if constexpr (std::is_same_v<T, float>) {
    std::fputs("nothing to launch", log);
  } else if constexpr (sizeof(T) == 8) {
    work<T, 8><<<1, 1>>>(nullptr);
  } else
    work<T, 9><<<1, 1>>>(nullptr);
  return std::to_string(values.size());
}

template <class T> void exported(T* data) { work<T, 10><<<1, 1>>>(data); }
template void exported<int>(int*);
template <> void exported<short>(short* data) { work<short, 11><<<1, 1>>>(data); }
template <> void exported<char>(char*) {}
template <class T> void never_called(T* data) { work<T, 99><<<1, 1>>>(data); }

template <class T> class Engine {
 public:
  Engine(const std::string& name) : name_(name) {}
  void start();
  void stop() { work<T, 13><<<1, 1>>>(data_); }

 private:
  std::string name_;
  T* data_ = nullptr;
};
template <class T> void Engine<T>::start() { work<T, 12><<<1, 1>>>(data_); }
template class Engine<long>;

template <class T> struct OnlyWhatIsCalled {
  void called() { work<T, 14><<<1, 1>>>(nullptr); }
  void not_called() { work<T, 98><<<1, 1>>>(nullptr); }
  static void call_statically() { work<T, 18><<<1, 1>>>(nullptr); }
};
template <class T> struct Scoped { explicit Scoped(int blocks) { work<T, 15><<<blocks, 1>>>(nullptr); } };
template <class T> struct Callable { void operator()(int blocks) const { work<T, 17><<<blocks, 1>>>(nullptr); } };

class Base { public: virtual ~Base() {} virtual void run() = 0; };
class Job : public Base, public std::enable_shared_from_this<Job> {
  void run() override;
  std::unique_ptr<int> data_;
};
void Job::run() { work<std::remove_pointer_t<decltype(data_.get())>, 16><<<1, 1>>>(data_.get()); }

int main() {
  halve<float, 4>(nullptr);
  std::vector<double> doubles;
  by_type(doubles, stderr);
  by_type<char>({}, stderr);
  by_type(std::vector<float>(3), stderr);
  exported((char*)nullptr);
  OnlyWhatIsCalled<unsigned> object;
  object.called();
  OnlyWhatIsCalled<char>::call_statically();
  Scoped<bool> scoped(1);
  Callable<short> callable;
  callable(2);
}
