// Makes the arguments of users' kernels on the host, and checks their outputs there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/launch.h"

namespace gpukern {

// Returns the nth output of SplitMix64. It needs no state, so threads can fill an array in any order with the same
// result.
constexpr std::uint64_t random_bits(std::uint64_t nth) {
  std::uint64_t bits = (nth + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

using Bytes = std::vector<std::byte>;

// Returns the number of the argument's elements: its own length, or else that of its file or list, or else 1. Throws an
// input error if a file or list has another length.
std::uint64_t length_of(const Argument& argument);

// Returns `length` elements of `contents`, which must not be of the kind `reference`. Equal seeds give equal random
// values.
Bytes make_array(const Contents& contents, ScalarType type, std::uint64_t length, std::uint64_t seed);

// Returns a text that says how `actual` differs from `expected`, or nothing if it is within the argument's tolerance.
std::optional<std::string> find_mismatch(const Argument& argument, const Bytes& actual, const Bytes& expected);

}  // namespace gpukern
