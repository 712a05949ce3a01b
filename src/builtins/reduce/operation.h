// The operations of the built-in reductions, the types of element that they take, and the answers that they give.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "expr/scalar.h"

namespace gpukern {

// `stats` gives all the others, in this order, from one pass.
enum class Operation { sum, min, max, mean, var, std, count, argmin, argmax, stats };

inline constexpr std::array kOperations{Operation::sum,    Operation::min,  Operation::max,   Operation::mean,
                                        Operation::var,    Operation::std,  Operation::count, Operation::argmin,
                                        Operation::argmax, Operation::stats};

// These are the names as users and the kernel's parameter OP spell them.
inline constexpr std::array<std::string_view, 10> kOperationNames{"sum", "min",   "max",    "mean",   "var",
                                                                  "std", "count", "argmin", "argmax", "stats"};

// These are in the order of gpukern_type.
inline constexpr std::array kReducibleTypes{ScalarType::f16, ScalarType::bf16, ScalarType::f32,
                                            ScalarType::f64, ScalarType::i32,  ScalarType::i64};

constexpr std::string_view name_of(Operation operation) { return kOperationNames[static_cast<std::size_t>(operation)]; }

constexpr std::size_t answer_count(Operation operation) {
  return operation == Operation::stats ? static_cast<std::size_t>(Operation::stats) : 1;
}

// Returns the statistic that the nth answer of `operation` holds.
constexpr Operation statistic_at(Operation operation, std::size_t nth) {
  return operation == Operation::stats ? static_cast<Operation>(nth) : operation;
}

// One variant of builtin:reduce.
struct Reduction {
  Operation operation = Operation::sum;
  ScalarType type = ScalarType::f32;
};

// One value that a reduction writes. It has the layout of gpukern_value, and of Answer in
// kernels/reduce/operations.cuh.
struct Answer {
  enum class Kind : std::uint64_t { none, real, integer };

  std::uint64_t bits = 0;
  Kind kind = Kind::none;

  std::optional<Exact> value() const {
    if (kind == Kind::none) return std::nullopt;
    return kind == Kind::real ? Exact{std::bit_cast<double>(bits)}
                              : static_cast<Exact>(std::bit_cast<std::int64_t>(bits));
  }

  // Returns an empty text if there is no value.
  std::string text() const {
    return kind == Kind::none ? "" : format_scalar(kind == Kind::real ? ScalarType::f64 : ScalarType::i64, *value());
  }

  bool operator==(const Answer&) const = default;
};

}  // namespace gpukern
