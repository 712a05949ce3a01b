#pragma once

#include <cstdint>

namespace gpukern {

// The nth output of SplitMix64. It needs no state, so threads can fill an array in any order with the same result.
constexpr std::uint64_t random_bits(std::uint64_t nth) {
  std::uint64_t bits = (nth + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace gpukern
