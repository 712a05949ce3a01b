#include "spec/scalar.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "spec/dtype.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// A 16-bit float. Both kinds convert through a float that is scaled to have the same exponent field.
template <int FractionBits>
struct ShortFloat {
  static constexpr int kDroppedBits = 23 - FractionBits;
  static constexpr std::uint32_t kInfinity = 0x7fff >> FractionBits << FractionBits;
  static constexpr float kScale = FractionBits == 10 ? 0x1p112F : 1.0F;

  std::uint16_t bits = 0;

  ShortFloat() = default;
  explicit ShortFloat(Exact value) {
    const auto wide = std::bit_cast<std::uint32_t>(static_cast<float>(std::abs(value) / kScale));
    const std::uint32_t half_to_even = (1U << (kDroppedBits - 1)) - 1 + (wide >> kDroppedBits & 1);
    const std::uint32_t magnitude =
        std::isnan(value) ? 0x7fff : std::min((wide + half_to_even) >> kDroppedBits, kInfinity);
    bits = static_cast<std::uint16_t>(magnitude | (std::signbit(value) ? 0x8000 : 0));
  }

  explicit operator Exact() const {
    const std::uint32_t magnitude = bits & 0x7fffU;
    if (magnitude > kInfinity) return NAN;
    const float value = magnitude == kInfinity ? INFINITY : std::bit_cast<float>(magnitude << kDroppedBits) * kScale;
    return bits == magnitude ? value : -value;
  }
};

template <typename T>
void load(const std::byte* bytes, std::span<Exact> values) {
  for (Exact& value : values) {
    T element;
    std::memcpy(&element, bytes, sizeof element);
    value = static_cast<Exact>(element);
    bytes += sizeof element;
  }
}

template <typename T>
void store(std::span<const Exact> values, std::byte* bytes) {
  for (const Exact value : values) {
    const auto element = static_cast<T>(std::is_integral_v<T> ? std::floor(value) : value);
    std::memcpy(bytes, &element, sizeof element);
    bytes += sizeof element;
  }
}

struct Traits {
  std::string_view name;
  std::string_view other_names;  // Besides the C spelling that c_type_of gives.
  std::size_t size;
  bool is_integer;
  Exact lowest;
  Exact highest;
  void (*load)(const std::byte*, std::span<Exact>);
  void (*store)(std::span<const Exact>, std::byte*);
};

template <typename T>
constexpr Traits traits(std::string_view name, std::string_view other_names,
                        Exact highest = static_cast<Exact>(std::numeric_limits<T>::max())) {
  const Exact lowest = !std::is_integral_v<T> ? -highest : std::is_signed_v<T> ? -highest - 1 : 0;
  return {name, other_names, sizeof(T), std::is_integral_v<T>, lowest, highest, load<T>, store<T>};
}

// In the order of ScalarType.
constexpr std::array kTraits{
    traits<ShortFloat<10>>("f16", "half,float16", 65504),
    traits<ShortFloat<7>>("bf16", "nv_bfloat16,bfloat16", 0x1.fep127L),
    traits<float>("f32", "float32"),
    traits<double>("f64", "float64"),
    traits<std::int32_t>("i32", "int32_t,int32"),
    traits<std::int64_t>("i64", "int64_t,int64,long,ptrdiff_t"),
    traits<std::int8_t>("i8", "int8_t,int8,char"),
    traits<std::int16_t>("i16", "int16_t,int16"),
    traits<std::uint8_t>("u8", "uint8_t,uint8,bool"),
    traits<std::uint16_t>("u16", "uint16_t,uint16"),
    traits<std::uint32_t>("u32", "uint32_t,uint32,unsigned"),
    traits<std::uint64_t>("u64", "uint64_t,uint64,unsigned long,size_t"),
};

const Traits& traits_of(ScalarType type) { return kTraits.at(static_cast<std::size_t>(type)); }

}  // namespace

std::string_view name_of(ScalarType type) { return traits_of(type).name; }
std::size_t size_of(ScalarType type) { return traits_of(type).size; }
bool is_integer(ScalarType type) { return traits_of(type).is_integer; }

std::optional<ScalarType> parse_scalar_type(std::string_view text) {
  const auto c_type = c_type_of(lower_case(trim(text)));
  if (!c_type) return std::nullopt;
  const auto found = std::ranges::find_if(kTraits, [&](const Traits& type) {
    return c_type_of(type.name) == c_type || std::ranges::count(split(type.other_names, ","), *c_type) > 0;
  });
  if (found == kTraits.end()) return std::nullopt;
  return static_cast<ScalarType>(found - kTraits.begin());
}

bool can_hold(ScalarType type, Exact value) {
  const Traits& traits = traits_of(type);
  return value >= traits.lowest && value <= traits.highest && (!traits.is_integer || value == std::floor(value));
}

std::string format_scalar(ScalarType type, Exact value) {
  if (is_integer(type)) return fmt::format("{:.0f}", value);
  if (std::isnan(value)) return "nan";
  return type == ScalarType::f64 ? fmt::format("{}", static_cast<double>(value))
                                 : fmt::format("{}", static_cast<float>(value));
}

void load_scalars(ScalarType type, const std::byte* bytes, std::span<Exact> values) {
  traits_of(type).load(bytes, values);
}

void store_scalars(ScalarType type, std::span<const Exact> values, std::byte* bytes) {
  traits_of(type).store(values, bytes);
}

}  // namespace gpukern
