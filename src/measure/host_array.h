// The arguments of users' kernels, as the host makes and checks them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spec/launch.h"

namespace gpukern {

using Bytes = std::vector<std::byte>;

// As given, or else that of the argument's file or list. Throws an input error if a file or list has another length.
std::uint64_t length_of(const Argument& argument);

// `length` elements of `contents`, which is not of the kind `reference`. Equal seeds give equal random values.
Bytes make_array(const Contents& contents, ScalarType type, std::uint64_t length, std::uint64_t seed);

// How an output differs from what is expected, if it does by more than its tolerance.
std::optional<std::string> find_mismatch(const Argument& argument, const Bytes& actual, const Bytes& expected);

}  // namespace gpukern
