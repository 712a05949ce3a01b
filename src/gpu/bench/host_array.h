#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/launch.h"

namespace gpukern {

// The nth output of SplitMix64. It needs no state, so threads can fill an array in any order with the same result.
constexpr std::uint64_t random_bits(std::uint64_t nth) {
  std::uint64_t bits = (nth + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// The arguments of users' kernels, as the host makes and checks them.

using Bytes = std::vector<std::byte>;

// As given, or else that of the argument's file or list. Throws an input error if a file or list has another length.
std::uint64_t length_of(const Argument& argument);

// `length` elements of `contents`, which is not of the kind `reference`. Equal seeds give equal random values.
Bytes make_array(const Contents& contents, ScalarType type, std::uint64_t length, std::uint64_t seed);

// How an output differs from what is expected, if it does by more than its tolerance.
std::optional<std::string> find_mismatch(const Argument& argument, const Bytes& actual, const Bytes& expected);

}  // namespace gpukern
