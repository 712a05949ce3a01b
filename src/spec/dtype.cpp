#include "spec/dtype.h"

#include <algorithm>
#include <array>

#include "util/strings.h"

namespace gpukern {
namespace {

struct Scalar {
  std::string_view short_name;
  std::string_view c_type;
  std::string_view vector_stem;  // As in float4.
  int bytes;
};

constexpr auto kScalars = std::to_array<Scalar>({
    {"f16", "__half", "__half", 2},
    {"bf16", "__nv_bfloat16", "__nv_bfloat16", 2},
    {"f32", "float", "float", 4},
    {"f64", "double", "double", 8},
    {"i8", "signed char", "char", 1},
    {"i16", "short", "short", 2},
    {"i32", "int", "int", 4},
    {"i64", "long long", "longlong", 8},
    {"u8", "unsigned char", "uchar", 1},
    {"u16", "unsigned short", "ushort", 2},
    {"u32", "unsigned int", "uint", 4},
    {"u64", "unsigned long long", "ulonglong", 8},
    {"", "half", "half", 2},
    {"", "nv_bfloat16", "nv_bfloat16", 2},
    {"", "__nv_fp8_e4m3", "", 1},
    {"", "__nv_fp8_e5m2", "", 1},
    {"", "bool", "", 1},
    {"", "long", "long", 8},
    {"", "unsigned long", "ulong", 8},
    {"", "size_t", "", 8},
    {"", "ptrdiff_t", "", 8},
});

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

// "unsigned", "long int", "int32_t" and the like.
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

}  // namespace

std::optional<std::string> c_type_of(std::string_view dtype) {
  std::string name = join(words_of(dtype), " ");
  if (name.empty()) return std::nullopt;
  const std::string lowered = lower_case(name);
  if (const auto found = std::ranges::find(kScalars, lowered, &Scalar::short_name); found != kScalars.end()) {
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
  for (const Scalar& scalar : kScalars) {
    if (*type == scalar.c_type) return scalar.bytes;
    const bool is_vector = lanes >= 1 && lanes <= 4 && type->substr(0, type->size() - 1) == scalar.vector_stem;
    if (is_vector) return lanes * scalar.bytes;
  }
  return size_of_integer(*type);
}

}  // namespace gpukern
