"""Expressions that show what the standard library means beyond the small headers. Each is constant in C++20."""

import header_facts
from project import ROOT

SOURCES = ROOT / "tests" / "support" / "libraries"

MAPPED = header_facts.LIBRARY[:-2]
SMALL = ["algorithm", "array", "cmath", "cstddef", "cstdint", "limits", "type_traits", "utility"]

DECLARATIONS = """
using namespace std::literals;
struct Point { int x; float y; __device__ constexpr int twice() const { return 2 * x; } };
struct Version { int major; float minor; auto operator<=>(const Version&) const = default; };
struct Own { template <int I> __device__ constexpr int get() const { return 10 + I; } };
namespace std {
template <> struct tuple_size<Own> : integral_constant<size_t, 2> {};
template <size_t I> struct tuple_element<I, Own> { using type = int; };
template <> struct less<Own> { static constexpr int mark = 7; };
}
__global__ void takes(std::span<const float>, std::complex<float>, std::array<short, 3>, std::less<>) {}
extern "C" __global__ void takes_others(std::optional<double>, std::variant<char, int>, std::chrono::seconds) {}
template <class A, class B> constexpr bool same = std::is_same_v<A, B>;
template <class T> constexpr long long layout = sizeof(T) * 100 + alignof(T);
__device__ constexpr int chosen(std::true_type) { return 1; }
__device__ constexpr int chosen(...) { return 0; }
template <class R> __device__ constexpr long long digest(const R& range) {
  unsigned long long sum = 0;
  for (const auto& each : range) sum = sum * 31 + static_cast<int>(each);
  return sum >> 1;
}
"""

NUMBERS = "std::array a{5, 3, 9, 1, 7, 3, 8, 2, 6}; [[maybe_unused]] auto f = a.begin(), l = a.end();"
SORTED = NUMBERS + "std::sort(f, l);"
FLOATS = "float v[] = {1e8f, 1, -1e8f, 1, 3, 0.1f, 1e-3f, 7, 1e7f};"

# Each is the body of a function, or an expression.
FACTS = [
    *(f"layout<std::{name}>" for name in [
        "optional<char>", "optional<double>", "optional<Point>", "variant<char, short>", "variant<int, double>",
        "variant<std::monostate>", "span<int>", "span<int, 3>", "complex<float>", "complex<double>", "atomic<int>",
        "atomic<double>", "atomic<Point>", "atomic<int*>", "chrono::hours", "chrono::days",
        "chrono::system_clock::time_point",
        "reverse_iterator<int*>", "move_iterator<int*>", "reference_wrapper<int>", "plus<int>", "array<int, 0>",
        "array<short, 3>", "tuple<double>", "tuple<char, double, short>", "string_view", "strong_ordering"]),
    *(f"std::is_trivially_copyable_v<std::{name}>" for name in [
        "tuple<int, int>", "optional<int>", "variant<int, float>", "span<int>", "complex<float>", "array<int, 2>"]),

    # Tuples.
    "std::get<1>(std::make_tuple(1, 2.5, 'c'))", "std::get<char>(std::tuple(1, 2.5, 'c'))",
    "int a = 1, b = 2; std::tie(a, b) = std::make_tuple(b, a); return a * 10 + b;",
    "int a = 0; std::tie(std::ignore, a) = std::pair(3, 4); return a;",
    "int a = 1, b = 2, c = 3, d = 4; auto x = std::tie(a, b), y = std::tie(c, d); swap(x, y); return a * 10 + d;",
    "const auto [a, b] = std::tuple<int, long>(std::pair('a', 2)); return a + b;",
    "const auto [a, b] = Point{1, 2}; return a + b;", "const auto [a, b] = Own(); return a * b;",
    "auto [a, b, c] = std::array{1, 2, 3}; auto [d] = std::array{4}; return a + b * c + d;",
    "std::apply([](auto... x) { return (x + ...); }, std::tuple_cat(std::tuple(1), std::pair(2, 3), std::array{4, 5}))",
    "std::make_from_tuple<std::pair<int, int>>(std::forward_as_tuple(1, 2)).second",
    "int n = 1; std::get<0>(std::make_tuple(std::ref(n))) = 5; return n;",
    "std::get<0>(std::get<0>(std::tuple<std::tuple<long>>(std::tuple<int>(4))))",
    "std::tuple<int, float> t{}; t = {3, 4}; t = std::tuple<char, int>(std::get<1>(t), 9); return std::get<0>(t);",
    "same<decltype(std::tuple_cat(std::tuple<int&>(std::declval<int&>()), std::tuple<>())), std::tuple<int&>>",
    "same<std::tuple_element_t<1, const std::tuple<int, char>>, const char>",
    "std::tuple_size_v<const std::array<int, 4>>", "std::is_convertible_v<std::tuple<int>, std::tuple<Point>>",
    "std::is_default_constructible_v<std::tuple<int&>>", "std::is_copy_assignable_v<std::tuple<const int, int>>",
    *(f"std::tuple(1, {x}) {op} std::tuple(1L, 2.0)" for op in ("<", "<=", "==", ">") for x in ("1.f", "2.0")),
    "std::tuple(std::pair(1, 2), std::array{1, 2}) < std::tuple(std::pair(1, 2), std::array{1, 3})",

    # Optionals and variants.
    "std::optional<int> o; const int a = o.value_or(3); o = 4; return a * 10 + *o + (o > std::nullopt);",
    "std::optional<std::pair<int, int>> o(std::in_place, 1, 2), p; std::swap(o, p); return p->second + !o;",
    "std::visit([](auto x) { return sizeof(x); }, std::variant<char, double>(1.0))",
    "std::variant<int, std::tuple<int, int>> v = std::tuple(1, 2); return std::get<1>(std::get<1>(v)) + v.index();",
    "std::holds_alternative<float>(std::variant<long, float>(1.f))", "std::variant_size_v<std::variant<int, char>>",

    # Arrays, spans and views.
    NUMBERS + "return a.at(2) + *a.rbegin() + a.cend()[-2] + std::get<0>(a) + (a == a) + std::ssize(a);",
    NUMBERS + "std::span s(a); return s.extent + digest(s.subspan(2, 3)) + s.last<2>().extent + *s.rbegin();",
    NUMBERS + "std::span<const int, 9> s = a; std::span<const int> t = s; return digest(t.first(4)) + t.size_bytes();",
    "int v[] = {1, 2, 3}; std::span s(v); std::span t(v + 1, 2); return s.extent + digest(t);",
    "same<decltype(std::as_bytes(std::declval<std::span<int, 2>>())), std::span<const std::byte, 8>>",
    "digest(std::to_array({1, 2, 3}))", "std::to_integer<int>(~(std::byte{3} << 2) & std::byte{0x3f})",
    'auto s = "a kernel"sv; s.remove_prefix(1); return digest(s.substr(1, 3)) + s.find("ne") + s.rfind(\'e\');',
    '("ab"sv < "b") + 2 * ("ab"sv == "ab") + 4 * "ab"sv.starts_with("a") + 8 * ("a"sv.find(\'x\') == "a"sv.npos)',

    # Algorithms.
    SORTED + "return digest(a);", NUMBERS + "std::sort(a.rbegin(), a.rend(), std::less<>()); return digest(a);",
    NUMBERS + "std::sort(f, l, [](int x, int y) { return x / 4 < y / 4; }); return digest(a);",
    "std::array<int, 40> a{}; for (int i = 0; i < 40; ++i) a[i] = i * 17 % 23; std::sort(begin(a), end(a));"
    "return digest(a);",
    "std::pair<int, int> p[] = {{2, 1}, {1, 5}, {1, 2}}; std::sort(p, p + 3); std::reverse(p, p + 3);"
    "return p[2].second;",
    NUMBERS + "std::nth_element(f, f + 4, l); return a[4];",
    SORTED + "std::pair<int*, int*> r = std::equal_range(f, l, 3); return (r.first - f) * 10 + (r.second - f);",
    SORTED + "return (std::lower_bound(f, l, 6) - f) * 10 + (std::unique(f, l) - f) + std::binary_search(f, l, 4);",
    NUMBERS + "auto [low, high] = std::minmax_element(f, l); return *low * 10 + *high;",
    NUMBERS + "return std::mismatch(f + 1, l, f + 5).first - f;",
    NUMBERS + "std::partition(f, l, [](int x) { return x % 2; }); return digest(a);",
    NUMBERS + "std::rotate(f, f + 2, l); std::next_permutation(f, l); std::move(f + 5, l, f); return digest(a);",
    NUMBERS + "std::make_heap(f, l); std::pop_heap(f, l); return a[0] * 10 + a[8];",
    NUMBERS + "std::transform(f, l, f, std::negate<>()); return std::count_if(f, l, [](int x) { return x < -4; });",
    "std::max({1, 5, 3}, std::greater<>()) + std::minmax({4, 2, 8}).second + std::clamp(5, 9, 7, std::greater<>())",

    # Numbers.
    *(FLOATS + f"return std::{call};" for call in [
        "accumulate(v, v + 9, 0.f)", "reduce(v, v + 9)", "reduce(v, v + 9, 0.0)", "inner_product(v, v + 9, v, 0.f)",
        "transform_reduce(v, v + 8, v + 1, 0.f)", "transform_reduce(v, v + 9, 0.f, std::plus<>(), std::negate<>())"]),
    NUMBERS + "std::iota(f, f + 3, 4); std::exclusive_scan(f, l, f, 1); return digest(a);",
    "std::gcd(12, -18) * 100 + std::lcm(4, 6) + std::midpoint(7, 2)", "std::lerp(1.f, 3.f, 0.3f)",
    *(f"std::numbers::{name}" for each in "e log2e log10e pi inv_pi inv_sqrtpi ln2 ln10 sqrt2 sqrt3 inv_sqrt3 egamma "
      "phi".split() for name in (each, each + "_v<float>")),
    *(f"std::{name}({value})" for name in "popcount countl_zero countr_one bit_width bit_ceil bit_floor".split()
      for value in ("0u", "uint8_t(23)", "uint64_t(1) << 40")),
    "std::rotl(0x80000001u, 33)", "std::bit_cast<int>(1.5f)", "std::endian::native == std::endian::little",
    "std::cmp_less(-1, 1u) + 2 * std::in_range<int8_t>(300)",
    "std::conj(2i).imag()", "same<decltype(std::pow(1if, 2.0)), std::complex<double>>",
    "std::is_convertible_v<std::complex<double>, std::complex<float>>", "same<decltype(std::abs(1if)), float>",
    "std::ratio_add<std::milli, std::ratio<2, 6>>::den", "chosen(std::ratio_less<std::milli, std::kilo>())",
    "std::chrono::duration_cast<std::chrono::microseconds>(1h + 2min - 5ms).count()", "(1.5s).count() > 1",
    "same<std::chrono::minutes::rep, int64_t>", "std::bitset<70>().size()",

    # Functions, traits and comparisons.
    "std::invoke(&Point::twice, Point{4, 0}) + std::invoke(&Point::x, Point{1, 0})", "std::less<Own>::mark",
    "std::bind_front(std::minus<>(), 10)(3) + std::not_fn(std::logical_not<>())(true)",
    "chosen(std::is_invocable<std::plus<int>, int, int>())", "std::is_invocable_r_v<int*, std::plus<>, int, int>",
    "std::extent_v<int[2][3], 1> + std::rank_v<int[2][3]>", "std::is_nothrow_move_constructible_v<Point>",
    "std::integral<char> + 2 * std::floating_point<int> + 4 * std::totally_ordered<std::tuple<int>>",
    "std::random_access_iterator<std::reverse_iterator<int*>>", "Point p{}; return std::addressof(p) == &p;",
    "(Version{1, 2} < Version{1, 3}) + 2 * (Version{2, 0} == Version{2, 0}) + 4 * std::is_gt(2 <=> 1)",
    "same<decltype(Version() <=> Version()), std::partial_ordering> + 2 * ((1.0 <=> 2.0) < 0)",
    "std::weak_ordering(1 <=> 1) == std::weak_ordering::equivalent",
]


def program(headers):
    """header_facts.values_in reads the values from its PTX."""
    bodies = (fact if fact.endswith(";") else f"return {fact};" for fact in FACTS)
    constants = "".join(f"constexpr auto fact{i} = [] {{ {body} }}();\n" for i, body in enumerate(bodies))
    return header_facts.program([f"bits(fact{i})" for i in range(len(FACTS))],
                                header_facts.includes(headers) + DECLARATIONS + constants)
