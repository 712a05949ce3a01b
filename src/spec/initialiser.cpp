#include "spec/initialiser.h"

#include <fmt/core.h>

#include <cmath>

#include "spec/value.h"
#include "util/files.h"
#include "util/source_text.h"

namespace gpukern {
namespace {

std::string literal_of(std::int64_t value) { return Value::of(value).text; }

// The shortest digits that read back as the same number.
std::string literal_of(double value) {
  if (!std::isfinite(value))
    throw Error(ErrorKind::input, fmt::format("C has no literal for {}", value), "set the array as text");
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

void check_shape(std::span<const std::size_t> shape) {
  if (shape.empty() || shape.size() > kMaxNesting) {
    throw Error(ErrorKind::input, fmt::format("an array cannot have rank {}", shape.size()), "give one from 1 to 64");
  }
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (length == 0)
      throw Error(ErrorKind::input, "an array is empty, and C has no empty arrays", "give it an element");
    if (length > kMaxSourceBytes / 3 / count) throw too_large("the array", "program", kMaxSourceBytes);
    count *= length;
  }
}

template <typename Number>
void append(std::string& text, const Number*& next, std::span<const std::size_t> shape) {
  if (shape.empty()) {
    text += literal_of(*next++);
    return;
  }
  for (std::size_t i = 0; i < shape.front(); ++i) append(text += i == 0 ? "{" : ", ", next, shape.subspan(1));
  text += '}';
}

template <typename Number>
std::string nested(const Number* values, std::span<const std::size_t> shape) {
  check_shape(shape);
  std::string text;
  append(text, values, shape);
  return text;
}

}  // namespace

std::string initialiser_of(const std::int64_t* values, std::span<const std::size_t> shape) {
  return nested(values, shape);
}

std::string initialiser_of(const double* values, std::span<const std::size_t> shape) { return nested(values, shape); }

}  // namespace gpukern
