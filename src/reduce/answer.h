#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "spec/scalar.h"

namespace gpukern {

// What a reduction writes. It has the layout of gpukern_value, and of Answer in kernels/reduce/operations.cuh.
struct Answer {
  enum class Kind : std::uint64_t { none, real, integer };

  std::uint64_t bits = 0;
  Kind kind = Kind::none;

  std::optional<Exact> value() const {
    if (kind == Kind::none) return std::nullopt;
    return kind == Kind::real ? Exact{std::bit_cast<double>(bits)}
                              : static_cast<Exact>(std::bit_cast<std::int64_t>(bits));
  }

  // Empty if there is no value.
  std::string text() const {
    return kind == Kind::none ? "" : format_scalar(kind == Kind::real ? ScalarType::f64 : ScalarType::i64, *value());
  }

  bool operator==(const Answer&) const = default;
};

}  // namespace gpukern
