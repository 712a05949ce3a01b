#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "builtins/reduce/operation.h"

namespace gpukern {

// The right answer to every reduction of an array, worked out on the host in higher precision.
class Reference {
 public:
  explicit Reference(ScalarType type, std::span<const std::byte> elements = {});

  // Makes this the reference for its own array followed by that of `other`.
  void append(const Reference& other);

  // Returns the right answer, or nothing if there is none, as for the mean of no elements. `operation` is not `stats`.
  std::optional<Exact> answer(Operation operation, std::uint64_t ddof = 0) const;

  // Returns whether `value` is as near to the answer as docs/reductions.md promises. A NaN matches only a NaN.
  bool accepts(Operation operation, std::optional<Exact> value, std::uint64_t ddof = 0) const;

  // Returns whether `value` is accepted only because the GPU's doubles may overflow where the host's wider type does
  // not.
  bool overflowed_to(Operation operation, std::optional<Exact> value, std::uint64_t ddof = 0) const;

 private:
  struct Extreme {
    Exact value;
    std::uint64_t index;
  };

  void set_to(std::span<const Exact> values);
  Exact allowed_error(Operation operation, Exact right) const;

  ScalarType type_;
  std::uint64_t length_ = 0;
  std::uint64_t nans_ = 0;
  std::uint64_t wrapped_sum_ = 0;
  Exact sum_ = 0;
  Exact magnitudes_ = 0;  // This is the sum of the finite elements' magnitudes.
  std::optional<Extreme> least_;
  std::optional<Extreme> greatest_;

  // The mean is origin_ + offset_, which keeps the digits that a mean near 2^63 would lose.
  Exact origin_ = 0;
  Exact offset_ = 0;
  Exact squares_ = 0;
};

}  // namespace gpukern
