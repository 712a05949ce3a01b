// The shape and strides of a tensor, for C++17. gpukern.h documents gpukern_layout.
#ifndef GPUKERN_LAYOUT_HPP
#define GPUKERN_LAYOUT_HPP

#include <gpukern/gpukern.hpp>

namespace gpukern {
inline namespace v1 {

class Layout {
 public:
  Layout(std::initializer_list<std::uint64_t> shape) : shape_(shape) {}

  explicit Layout(std::vector<std::uint64_t> shape, std::vector<std::uint64_t> strides = {})
      : shape_(std::move(shape)), strides_(std::move(strides)) {
    if (!strides_.empty() && strides_.size() != shape_.size())
      throw Error(GPUKERN_ERROR_INPUT, "a layout needs one stride for each axis");
  }

  gpukern_layout view() const& { return {shape_.size(), shape_.data(), strides_.empty() ? nullptr : strides_.data()}; }

 private:
  std::vector<std::uint64_t> shape_;
  std::vector<std::uint64_t> strides_;
};

}  // namespace v1
}  // namespace gpukern

#endif
