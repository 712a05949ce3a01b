// What can be computed. An operation names a state, and reports its answers from the state of the whole input.
// A state stands for a part of the input, and has
//
//   a default value   for no elements
//   of(tile)          for the elements of a tile
//   merge(a, b)       for two parts together

// The layout of gpukern_value.
struct Answer {
  enum Kind : Size { none, real, integer };

  Size bits;
  Kind kind;

  static __device__ Answer of(double value) { return {bit_cast<Size>(value), real}; }
  static __device__ Answer of(long long value) { return {Size(value), integer}; }
  static __device__ Answer of(float value) { return of(double(value)); }
  static __device__ Answer of(int value) { return of(static_cast<long long>(value)); }
  static __device__ Answer of(Size value) { return {value, integer}; }

  __device__ Answer only_if(bool exists) const { return exists ? *this : Answer{0, none}; }
};

// What an answer depends on besides the state.
struct Whole {
  Size length;
  Size ddof;
};

namespace states {

// A tile is added up in the cheapest type that loses next to nothing. In single precision a value passes through at
// most 5 roundings, which bounds the error by 5 * 2^-24 of the sum of magnitudes.
template <typename Tile>
__device__ double real_sum(const Tile& tile) {
  if constexpr (sizeof(Number) == 8 || Tile::kLoads * Tile::kLength == 1) {
    return tile.template sum<double>();
  } else if constexpr (kIsInteger) {
    return tile.template sum<long long>();
  } else {
    const float sum = tile.template sum<float>();
    if (__builtin_expect(isfinite(sum), true)) return sum;
    // Finite values may have overflowed. Beside values so large, what scaling loses is of no account.
    const auto scaled = [](float number) { return number * 0x1p-8f; };
    return tile.fold(0.f, scaled, [](float a, float b) { return a + b; }) * 0x1p8;
  }
}

struct RealSum {
  double total = 0;

  template <typename Tile>
  static __device__ RealSum of(const Tile& tile) {
    return {real_sum(tile)};
  }
  static __device__ RealSum merge(RealSum a, RealSum b) { return {a.total + b.total}; }
  __device__ Answer answer(Whole) const { return Answer::of(total); }
  __device__ Answer mean(Whole whole) const {
    return Answer::of(total / double(whole.length)).only_if(whole.length > 0);
  }
};

// Unsigned, so that it wraps.
struct IntegerSum {
  Size total = 0;

  template <typename Tile>
  static __device__ IntegerSum of(const Tile& tile) {
    return {tile.template sum<Size>()};
  }
  static __device__ IntegerSum merge(IntegerSum a, IntegerSum b) { return {a.total + b.total}; }
  __device__ Answer answer(Whole) const { return Answer::of(total); }
};

template <bool IsInteger>
struct SumOf {
  using Type = RealSum;
};

template <>
struct SumOf<true> {
  using Type = IntegerSum;
};

template <bool IsMin>
struct Extreme {
  // min and max return their other operand when one is NaN, which makes NaN their identity.
  static __device__ Number worst() {
    if constexpr (kIsInteger) {
      const Number largest = Number(~Size(0) >> (65 - 8 * sizeof(Number)));
      return IsMin ? largest : -largest - 1;
    } else {
      return __int_as_float(0x7fffffff);
    }
  }
  static __device__ Number better(Number a, Number b) { return IsMin ? min(a, b) : max(a, b); }

  Number value = worst();

  template <typename Tile>
  static __device__ Extreme of(const Tile& tile) {
    return {tile.fold(worst(), [](Number number) { return number; }, [](Number a, Number b) { return better(a, b); })};
  }
  static __device__ Extreme merge(Extreme a, Extreme b) { return {better(a.value, b.value)}; }
  __device__ Answer answer(Whole whole) const { return Answer::of(value).only_if(whole.length > 0); }
};

// An extreme, and the first index that holds it.
template <bool IsMin, typename Index>
struct Place {
  static constexpr Index kNowhere = ~Index(0);

  Extreme<IsMin> extreme;
  Index index = kNowhere;

  // The zeros of absent vectors come last, so they are never the first match.
  template <typename Tile>
  static __device__ Place of(const Tile& tile) {
    const auto extreme = Extreme<IsMin>::of(tile);
    int offset = -1;
#pragma unroll
    for (int nth = Tile::kLoads * Tile::kLength - 1; nth >= 0; --nth) {
      const unsigned load = nth / Tile::kLength, place = nth % Tile::kLength;
      if (tile.at(load, place) == extreme.value) offset = load * Tile::kStride + place;
    }
    return {extreme, offset < 0 ? kNowhere : tile.first + offset};
  }
  static __device__ Place merge(Place a, Place b) {
    const auto extreme = Extreme<IsMin>::merge(a.extreme, b.extreme);
    return {extreme, min(a.extreme.value == extreme.value ? a.index : kNowhere,
                         b.extreme.value == extreme.value ? b.index : kNowhere)};
  }
  __device__ Answer answer(Whole) const { return Answer::of(Size(index)).only_if(index != kNowhere); }
};

// Counts the NaNs, of which absent vectors have none.
template <typename Index>
struct Count {
  Index missing = 0;

  template <typename Tile>
  static __device__ Count of(const Tile& tile) {
    unsigned missing = 0;
#pragma unroll
    for (unsigned nth = 0; nth < Tile::kLoads * Tile::kLength; ++nth) {
      const Number number = tile.at(nth / Tile::kLength, nth % Tile::kLength);
      if (number != number) ++missing;
    }
    return {missing};
  }
  static __device__ Count merge(Count a, Count b) { return {a.missing + b.missing}; }
  __device__ Answer answer(Whole whole) const { return Answer::of(whole.length - missing); }
};

// a - b with one rounding, also for integers that a double cannot hold.
__device__ double difference(Number a, Number b) {
  if constexpr (kIsInteger && sizeof(Number) == 8) {
    return a >= b ? double(Size(a) - Size(b)) : -double(Size(b) - Size(a));
  } else {
    return double(a) - double(b);
  }
}

// The mean is kept as an offset from one of the elements, so a large mean costs no precision. Parts are merged by
// the update of Chan, Golub and LeVeque.
struct Spread {
  double count = 0;
  double offset = 0;
  double squares = 0;  // Of the distances from the mean.
  Number origin = 0;

  template <typename Tile>
  static __device__ Spread of(const Tile& tile) {
    if (!tile.has(0)) return {};
    const Number origin = tile.at(0, 0);
    unsigned count = 0;
    double sum = 0, squares = 0;
#pragma unroll
    for (unsigned load = 0; load < Tile::kLoads; ++load) {
      if (!tile.has(load)) break;
      count += Tile::kLength;
#pragma unroll
      for (unsigned place = 0; place < Tile::kLength; ++place) {
        const double distance = difference(tile.at(load, place), origin);
        sum += distance;
        squares += distance * distance;
      }
    }
    const double offset = sum * reciprocal(count);
    return {double(count), offset, squares - sum * offset, origin};
  }
  static __device__ Spread merge(Spread a, Spread b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    const double count = a.count + b.count;
    const double gap = difference(b.origin, a.origin) + (b.offset - a.offset);
    const double step = gap * (b.count * reciprocal(count));
    return {count, a.offset + step, a.squares + b.squares + gap * step * a.count, a.origin};
  }

  __device__ Answer variance(Whole whole) const {
    return Answer::of(divided(whole)).only_if(whole.length > whole.ddof);
  }
  __device__ Answer deviation(Whole whole) const {
    return Answer::of(sqrt(divided(whole))).only_if(whole.length > whole.ddof);
  }

 private:
  __device__ double divided(Whole whole) const { return squares / double(whole.length - whole.ddof); }

  // Of a count, which needs none of a division's special cases: two Newton steps from single precision.
  static __device__ double reciprocal(double count) {
    double estimate = __fdividef(1, float(count));
    estimate += estimate * (1 - count * estimate);
    return estimate + estimate * (1 - count * estimate);
  }
};

template <typename Index>
struct Summary {
  SumOf<kIsInteger>::Type sum;
  RealSum real_sum;
  Place<true, Index> least;
  Place<false, Index> greatest;
  Count<Index> count;
  Spread spread;

  template <typename Tile>
  static __device__ Summary of(const Tile& tile) {
    return of(tile, decltype(least)::of(tile), decltype(greatest)::of(tile));
  }
  template <typename Tile>
  static __device__ Summary of(const Tile& tile, Place<true, Index> least, Place<false, Index> greatest) {
    const RealSum real_sum = RealSum::of(tile);
    const auto count = isnan(real_sum.total) ? Count<Index>::of(tile) : Count<Index>();
    return {decltype(sum)::of(tile), real_sum, least, greatest, count, Spread::of(tile)};
  }
  static __device__ Summary merge(const Summary& a, const Summary& b) {
    return {a.sum.merge(a.sum, b.sum),       a.real_sum.merge(a.real_sum, b.real_sum),
            a.least.merge(a.least, b.least), a.greatest.merge(a.greatest, b.greatest),
            a.count.merge(a.count, b.count), a.spread.merge(a.spread, b.spread)};
  }
};

}  // namespace states

namespace operations {

template <typename StateOfPart, Answer (StateOfPart::*Read)(Whole) const = &StateOfPart::answer>
struct Single {
  using State = StateOfPart;
  static __device__ void report(const State& state, Whole whole, Answer* answers) { *answers = (state.*Read)(whole); }
};

template <typename Index>
using sum = Single<states::SumOf<kIsInteger>::Type>;
template <typename Index>
using min = Single<states::Extreme<true>>;
template <typename Index>
using max = Single<states::Extreme<false>>;
template <typename Index>
using mean = Single<states::RealSum, &states::RealSum::mean>;
template <typename Index>
using var = Single<states::Spread, &states::Spread::variance>;
template <typename Index>
using std = Single<states::Spread, &states::Spread::deviation>;
template <typename Index>
using count = Single<states::Count<Index>>;
template <typename Index>
using argmin = Single<states::Place<true, Index>>;
template <typename Index>
using argmax = Single<states::Place<false, Index>>;

// All of the above, in that order.
template <typename Index>
struct stats {
  using State = states::Summary<Index>;
  static __device__ void report(const State& state, Whole whole, Answer* answers) {
    *answers++ = state.sum.answer(whole);
    *answers++ = state.least.extreme.answer(whole);
    *answers++ = state.greatest.extreme.answer(whole);
    *answers++ = state.real_sum.mean(whole);
    *answers++ = state.spread.variance(whole);
    *answers++ = state.spread.deviation(whole);
    *answers++ = state.count.answer(whole);
    *answers++ = state.least.answer(whole);
    *answers++ = state.greatest.answer(whole);
  }
};

}  // namespace operations
