#include "builtins/linalg/tensor.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/strings.h"
#include "base/units.h"

namespace gpukern {
namespace {

// More elements than any memory has, and few enough that sums of such counts fit in 64 bits.
constexpr std::uint64_t kTooMany = std::uint64_t{1} << 48;

std::uint64_t capped_product(std::uint64_t a, std::uint64_t b) { return b != 0 && a > kTooMany / b ? kTooMany : a * b; }

Extents dense_strides(const Extents& shape) {
  Extents strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = capped_product(strides[axis], std::max<std::uint64_t>(shape[axis], 1));
  }
  return strides;
}

}  // namespace

Tensor::Tensor(std::string name, Extents shape, Extents strides)
    : name_(std::move(name)),
      shape_(std::move(shape)),
      strides_(strides.empty() ? dense_strides(shape_) : std::move(strides)) {
  if (strides_.size() != rank()) {
    throw Error(
        ErrorKind::input,
        fmt::format("{} has {}, but {}", name_, counted(rank(), "axis", "axes"), counted(strides_.size(), "stride")),
        "give one stride for each axis");
  }
  std::uint64_t elements = 1;
  std::uint64_t last = 0;
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    const std::uint64_t extent = std::max<std::uint64_t>(shape_[axis], 1);
    elements = capped_product(elements, extent);
    last = std::min(last + capped_product(strides_[axis], extent - 1), kTooMany);
  }
  if (elements >= kTooMany || last >= kTooMany) {
    throw Error(ErrorKind::input, name_ + " spans 2^48 elements or more",
                "correct its shape and strides, none of which may be negative");
  }
  length_ = std::ranges::count(shape_, 0) > 0 ? 0 : last + 1;
}

void Tensor::refuse_overlap() const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> axes;
  for (std::size_t axis = 0; axis < rank() && length_ > 0; ++axis) {
    if (shape_[axis] > 1) axes.emplace_back(strides_[axis], shape_[axis]);
  }
  std::ranges::sort(axes);
  std::uint64_t last = 0;
  for (const auto& [stride, extent] : axes) {
    if (stride <= last) {
      throw Error(ErrorKind::input,
                  fmt::format("the strides {} let elements of {}, which is {}, overlap", format_extents(strides_),
                              name_, format_extents(shape_)),
                  "make each stride at least as large as all that the smaller ones span");
    }
    last += stride * (extent - 1);
  }
}

std::string format_extents(const Extents& extents) {
  std::vector<std::string> numbers;
  std::ranges::transform(extents, std::back_inserter(numbers), [](std::uint64_t one) { return std::to_string(one); });
  return numbers.empty() ? "a scalar" : join(numbers, "x");
}

std::vector<Extents> parse_extent_lists(std::string_view text, std::string_view place) {
  std::vector<Extents> lists;
  for (const std::string_view list : split(text, ",")) {
    Extents& extents = lists.emplace_back();
    if (trim(list).empty()) continue;
    for (const std::string_view word : split(list, "xX")) {
      const auto number = parse_size(trim(word));
      if (!number) {
        throw Error(ErrorKind::input, fmt::format("{}: '{}' is not a whole number", place, trim(word)),
                    "join a tensor's numbers with x, and the tensors with commas: 64x32x8,8x16");
      }
      extents.push_back(*number);
    }
  }
  return lists;
}

}  // namespace gpukern
