#include "builtins/reduce/reference.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <tuple>

namespace gpukern {
namespace {

// These errors are shares of the sum of the elements' magnitudes.
constexpr Exact kSingleSumError = 1e-6L;
constexpr Exact kDoubleSumError = 1e-13L;

// This error is a share of the answer.
constexpr Exact kSpreadError = 1e-11L;

}  // namespace

Reference::Reference(ScalarType type, std::span<const std::byte> elements) : type_(type) {
  std::array<Exact, 1024> room;
  while (!elements.empty()) {
    const std::span values(room.data(), std::min(room.size(), elements.size() / size_of(type)));
    load_scalars(type, elements.data(), values);
    Reference part(type);
    part.set_to(values);
    append(part);
    elements = elements.subspan(values.size() * size_of(type));
  }
}

void Reference::set_to(std::span<const Exact> values) {
  const Exact origin = values.front();
  Exact sum = 0;
  Exact magnitudes = 0;
  Exact distances = 0;
  for (const Exact value : values) {
    sum += value;
    magnitudes += std::isfinite(value) ? std::abs(value) : 0;
    distances += value - origin;
  }
  const Exact offset = distances / static_cast<Exact>(values.size());
  Exact squares = 0;
  for (const Exact value : values) squares += (value - origin - offset) * (value - origin - offset);
  std::tie(length_, sum_, magnitudes_, origin_, offset_, squares_) =
      std::tuple(values.size(), sum, magnitudes, origin, offset, squares);

  const bool is_whole = is_integer(type_);
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Exact value = values[index];
    if (is_whole) wrapped_sum_ += static_cast<std::int64_t>(value);
    if (std::isnan(value)) {
      ++nans_;
      continue;
    }
    if (!least_ || value < least_->value) least_ = {value, index};
    if (!greatest_ || value > greatest_->value) greatest_ = {value, index};
  }
}

void Reference::append(const Reference& other) {
  if (other.length_ == 0) return;
  if (length_ == 0) {
    *this = other;
    return;
  }
  if (other.least_ && (!least_ || other.least_->value < least_->value)) {
    least_ = {other.least_->value, length_ + other.least_->index};
  }
  if (other.greatest_ && (!greatest_ || other.greatest_->value > greatest_->value)) {
    greatest_ = {other.greatest_->value, length_ + other.greatest_->index};
  }
  const Exact gap = (other.origin_ - origin_) + (other.offset_ - offset_);
  const Exact share = static_cast<Exact>(other.length_) / static_cast<Exact>(length_ + other.length_);
  squares_ += other.squares_ + gap * gap * share * static_cast<Exact>(length_);
  offset_ += gap * share;
  length_ += other.length_;
  nans_ += other.nans_;
  wrapped_sum_ += other.wrapped_sum_;
  sum_ += other.sum_;
  magnitudes_ += other.magnitudes_;
}

std::optional<Exact> Reference::answer(Operation operation, std::uint64_t ddof) const {
  const auto when = [](bool exists, Exact value) { return exists ? std::optional(value) : std::nullopt; };
  const bool wants_least = operation == Operation::min || operation == Operation::argmin;
  const std::optional<Extreme>& found = wants_least ? least_ : greatest_;
  const Extreme extreme = found.value_or(Extreme{NAN, 0});
  const Exact variance = squares_ / static_cast<Exact>(length_ - ddof);
  switch (operation) {
    case Operation::sum:
      return is_integer(type_) ? static_cast<Exact>(static_cast<std::int64_t>(wrapped_sum_)) : sum_;
    case Operation::min:
    case Operation::max:
      return when(length_ > 0, extreme.value);
    case Operation::mean:
      return when(length_ > 0, sum_ / static_cast<Exact>(length_));
    case Operation::var:
      return when(length_ > ddof, variance);
    case Operation::std:
      return when(length_ > ddof, std::sqrt(variance));
    case Operation::count:
      return static_cast<Exact>(length_ - nans_);
    case Operation::argmin:
    case Operation::argmax:
      return when(found.has_value(), static_cast<Exact>(extreme.index));
    case Operation::stats:
      break;
  }
  return std::nullopt;
}

bool Reference::accepts(Operation operation, std::optional<Exact> value, std::uint64_t ddof) const {
  const std::optional<Exact> right = answer(operation, ddof);
  if (!right || !value) return !right && !value;
  if (std::isnan(*right)) return std::isnan(*value);
  if (!std::isfinite(*value)) return value == right || overflowed_to(operation, value, ddof);
  return std::isfinite(*right) && std::abs(*value - *right) <= allowed_error(operation, *right);
}

bool Reference::overflowed_to(Operation operation, std::optional<Exact> value, std::uint64_t ddof) const {
  const std::optional<Exact> right = answer(operation, ddof);
  if (!right || !value || std::isfinite(*value) || std::isnan(*right)) return false;
  if (std::isinf(*right) && !std::isnan(*value)) return false;  // An overflow turns an infinity only into a NaN.
  const bool is_sum = operation == Operation::sum || operation == Operation::mean;
  const bool is_spread = operation == Operation::var || operation == Operation::std;
  return (is_sum && magnitudes_ > DBL_MAX) || (is_spread && squares_ > DBL_MAX / 64);
}

Exact Reference::allowed_error(Operation operation, Exact right) const {
  const Exact of_sum =
      magnitudes_ * (is_integer(type_) || type_ == ScalarType::f64 ? kDoubleSumError : kSingleSumError);
  switch (operation) {
    case Operation::sum:
      return is_integer(type_) ? 0 : of_sum;
    case Operation::mean:
      return of_sum / static_cast<Exact>(length_) + DBL_TRUE_MIN;
    case Operation::var:
      return kSpreadError * right + DBL_MIN;  // Smaller squares underflow.
    case Operation::std:
      return kSpreadError * right + std::sqrt(DBL_MIN);
    default:
      return 0;
  }
}

}  // namespace gpukern
