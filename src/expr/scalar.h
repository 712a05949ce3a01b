// CUDA's scalar types on the host: their names, their sizes, and the bytes of their values. A dtype is the name of a
// type, either a short one such as "f32" or a C type name.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpukern {

// Returns the C spelling of a dtype: "float" for "f32", and any C type name with its blanks tidied. Returns nothing if
// the text is neither a short name nor a C type name.
std::optional<std::string> c_type_of(std::string_view dtype);

// Returns the size in bytes of one of CUDA's scalar or vector types, or nothing for any other type.
std::optional<int> size_of_dtype(std::string_view dtype);

// The element types of arrays that the host makes, reads or checks.
enum class ScalarType { f16, bf16, f32, f64, i32, i64, i8, i16, u8, u16, u32, u64 };

// This holds every value of every ScalarType exactly.
using Exact = long double;

// Returns the short name, such as "f32".
std::string_view name_of(ScalarType type);

// Reads a short name in either case, or a C spelling such as "float" or "uint32_t". Returns nothing for any other text.
std::optional<ScalarType> parse_scalar_type(std::string_view text);

std::size_t size_of(ScalarType type);
bool is_integer(ScalarType type);

// Returns whether the value is in the type's range, and whole if the type is an integer.
bool can_hold(ScalarType type, Exact value);

// Returns the value with the fewest digits that tell it from its neighbours. A 16-bit float is printed as an f32.
std::string format_scalar(ScalarType type, Exact value);

// These convert between values and their bytes, which need not be aligned. Storing rounds to the nearest float, and
// rounds down to an integer, which must be in range.
void load_scalars(ScalarType type, const std::byte* bytes, std::span<Exact> values);
void store_scalars(ScalarType type, std::span<const Exact> values, std::byte* bytes);

}  // namespace gpukern
