// The standard library at run time, in one thread.
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <bitset>
#include <chrono>
#include <complex>
#include <expected>
#include <mdspan>
#include <numeric>
#include <optional>
#include <span>
#include <tuple>
#include <variant>

extern "C" __global__ void run(const int* in, double* out) {
  const auto put = [&](auto... values) { ((*out++ = values), ...); };
  const std::span<const int> numbers(in, 20);
  std::array<int, 20> sorted;
  std::copy(numbers.begin(), numbers.end(), sorted.begin());
  std::sort(sorted.rbegin(), sorted.rend(), std::greater<>());
  out = std::copy(sorted.begin(), sorted.end(), out);

  std::tuple<int, int> largest(-1, -1);
  for (int i = 0; i < 20; ++i) largest = std::max(largest, std::tuple(numbers[i], i));
  std::apply(put, largest);
  put(std::reduce(numbers.begin(), numbers.end()), std::popcount(unsigned(in[0])), std::gcd(in[0], in[1]));

  const auto half = [](int x) { return x % 2 == 0 ? std::optional(x / 2) : std::nullopt; };
  std::variant<int, double> either = in[0];
  if (in[0] > in[1]) either = 0.5;
  const std::expected<int, char> expected = std::unexpected<char>(in[2]);
  put(half(in[0]).value_or(-1), half(in[1]).value_or(-1), std::visit([](auto x) { return 2.0 * x; }, either));
  put(expected.error(), std::mdspan(in, 4, 5)(2, 3));

  std::bitset<70> bits(in[0]);
  bits = bits << 60 | bits;
  __shared__ std::atomic<int> counter;
  counter = in[0];
  std::atomic_fetch_add(&counter, in[1]);
  put(bits.count(), counter.load(std::memory_order_relaxed), std::chrono::seconds(std::chrono::hours(in[0])).count());

  const std::complex<double> z(in[0], in[1]), w(in[2], -1);
  for (const auto& each :
       {z * w, z / w, sqrt(z), std::exp(w), std::pow(z, -3), std::pow(z, 0.5), std::polar(2.0, 1.0)}) {
    put(each.real(), each.imag());
  }
  put(std::abs(z), std::arg(z));
}
