#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpukern {

// The C spelling of a dtype: "float" for "f32", and any C type name with its blanks tidied. Nothing if it is neither.
std::optional<std::string> c_type_of(std::string_view dtype);

// In bytes, for the scalar and vector types of CUDA.
std::optional<int> size_of_dtype(std::string_view dtype);

// The element types of arrays that the host makes, reads or checks.

enum class ScalarType { f16, bf16, f32, f64, i32, i64, i8, i16, u8, u16, u32, u64 };

// Holds every value of every ScalarType exactly.
using Exact = long double;

// "f32".
std::string_view name_of(ScalarType type);

// Takes the short name in either case, or a C spelling such as "float" or "uint32_t".
std::optional<ScalarType> parse_scalar_type(std::string_view text);

std::size_t size_of(ScalarType type);
bool is_integer(ScalarType type);

// Whether the value is in the type's range, and whole if the type is an integer.
bool can_hold(ScalarType type, Exact value);

// The fewest digits that tell the value from its neighbours in the type.
std::string format_scalar(ScalarType type, Exact value);

// Convert between values and their bytes, which need not be aligned. Storing rounds to the nearest float, and rounds
// down to an integer, which must be in range.
void load_scalars(ScalarType type, const std::byte* bytes, std::span<Exact> values);
void store_scalars(ScalarType type, std::span<const Exact> values, std::byte* bytes);

}  // namespace gpukern
