#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpukern {

// The C spelling of a dtype: "float" for "f32", and any C type name with its blanks tidied. Nothing if it is neither.
std::optional<std::string> c_type_of(std::string_view dtype);

// In bytes, for the scalar and vector types of CUDA.
std::optional<int> size_of_dtype(std::string_view dtype);

}  // namespace gpukern
