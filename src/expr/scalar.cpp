#include "expr/scalar.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "base/strings.h"

namespace gpukern {
namespace {

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : split(text, " \t")) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

// "f33" is a fine name for a struct, but far more likely a slip.
bool looks_like_short_name(std::string_view name) {
  const std::size_t digits = name.find_first_of("0123456789");
  if (digits == std::string_view::npos || !parse_integer(name.substr(digits))) return false;
  const std::string_view letters = name.substr(0, digits);
  return letters == "f" || letters == "bf" || letters == "fp" || letters == "i" || letters == "u";
}

// Returns the size of a type such as "unsigned", "long int" or "int32_t".
std::optional<int> size_of_integer(std::string_view type) {
  consume_prefix(type, "std::");
  for (const int bytes : {1, 2, 4, 8}) {
    std::string name = "int" + std::to_string(8 * bytes) + "_t";
    if (type == name || type == "u" + name) return bytes;
  }
  int bytes = 4;
  for (const std::string& word : words_of(type)) {
    if (word == "char" || word == "short" || word == "long") {
      bytes = word == "char" ? 1 : word == "short" ? 2 : 8;
    } else if (word != "int" && word != "signed" && word != "unsigned") {
      return std::nullopt;
    }
  }
  return bytes;
}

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

// One of CUDA's scalar types. Only a ScalarType has the members from `other_names` on.
struct Traits {
  std::string_view c_type;
  std::string_view vector_stem;  // Its vector types start with this, as float4 does.
  std::size_t size;
  std::string_view name;
  std::string_view other_names;  // The host takes these for the same type.
  bool is_integer;
  Exact lowest;
  Exact highest;
  void (*load)(const std::byte*, std::span<Exact>);
  void (*store)(std::span<const Exact>, std::byte*);
};

template <typename T>
constexpr Traits traits(std::string_view name, std::string_view c_type, std::string_view vector_stem,
                        std::string_view other_names,
                        Exact highest = static_cast<Exact>(std::numeric_limits<T>::max())) {
  const Exact lowest = !std::is_integral_v<T> ? -highest : std::is_signed_v<T> ? -highest - 1 : 0;
  return {c_type, vector_stem, sizeof(T), name, other_names, std::is_integral_v<T>, lowest, highest, load<T>, store<T>};
}

// The first rows are in the order of ScalarType.
constexpr std::array kTraits{
    traits<ShortFloat<10>>("f16", "__half", "__half", "half,float16", 65504),
    traits<ShortFloat<7>>("bf16", "__nv_bfloat16", "__nv_bfloat16", "nv_bfloat16,bfloat16", 0x1.fep127L),
    traits<float>("f32", "float", "float", "float32"),
    traits<double>("f64", "double", "double", "float64"),
    traits<std::int32_t>("i32", "int", "int", "int32_t,int32"),
    traits<std::int64_t>("i64", "long long", "longlong", "int64_t,int64,long,ptrdiff_t"),
    traits<std::int8_t>("i8", "signed char", "char", "int8_t,int8,char"),
    traits<std::int16_t>("i16", "short", "short", "int16_t,int16"),
    traits<std::uint8_t>("u8", "unsigned char", "uchar", "uint8_t,uint8,bool"),
    traits<std::uint16_t>("u16", "unsigned short", "ushort", "uint16_t,uint16"),
    traits<std::uint32_t>("u32", "unsigned int", "uint", "uint32_t,uint32,unsigned"),
    traits<std::uint64_t>("u64", "unsigned long long", "ulonglong", "uint64_t,uint64,unsigned long,size_t"),
    Traits{"half", "half", 2},
    Traits{"nv_bfloat16", "nv_bfloat16", 2},
    Traits{"__nv_fp8_e4m3", "", 1},
    Traits{"__nv_fp8_e5m2", "", 1},
    Traits{"bool", "", 1},
    Traits{"long", "long", 8},
    Traits{"unsigned long", "ulong", 8},
    Traits{"size_t", "", 8},
    Traits{"ptrdiff_t", "", 8},

};

const Traits& traits_of(ScalarType type) { return kTraits.at(static_cast<std::size_t>(type)); }

}  // namespace

std::optional<std::string> c_type_of(std::string_view dtype) {
  std::string name = join(words_of(dtype), " ");
  if (name.empty()) return std::nullopt;
  const std::string lowered = lower_case(name);
  if (const auto found = std::ranges::find(kTraits, lowered, &Traits::name); found != kTraits.end()) {
    return std::string(found->c_type);
  }
  const bool is_type_name = is_identifier(name.substr(0, 1)) && std::ranges::all_of(name, [](char character) {
                              return is_identifier_character(character) || contains(" :<>,*", {&character, 1});
                            });
  if (!is_type_name || looks_like_short_name(lowered)) return std::nullopt;
  return name;
}

std::optional<int> size_of_dtype(std::string_view dtype) {
  const auto type = c_type_of(dtype);
  if (!type) return std::nullopt;
  const int lanes = type->back() - '0';
  for (const Traits& scalar : kTraits) {
    if (*type == scalar.c_type) return static_cast<int>(scalar.size);
    const bool is_vector = lanes >= 1 && lanes <= 4 && type->substr(0, type->size() - 1) == scalar.vector_stem;
    if (is_vector) return lanes * static_cast<int>(scalar.size);
  }
  return size_of_integer(*type);
}

std::string_view name_of(ScalarType type) { return traits_of(type).name; }
std::size_t size_of(ScalarType type) { return traits_of(type).size; }
bool is_integer(ScalarType type) { return traits_of(type).is_integer; }

std::optional<ScalarType> parse_scalar_type(std::string_view text) {
  const auto c_type = c_type_of(lower_case(trim(text)));
  if (!c_type) return std::nullopt;
  const auto found = std::ranges::find_if(kTraits, [&](const Traits& type) {
    return !type.name.empty() &&
           (type.c_type == c_type || std::ranges::count(split(type.other_names, ","), *c_type) > 0);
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
