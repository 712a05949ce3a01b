#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

using Extents = std::vector<std::uint64_t>;

// Describes where a tensor's elements lie in memory, by its shape and strides. Strides count elements.
class Tensor {
 public:
  static constexpr std::size_t kMaxRank = 64;

  // With no strides, the tensor is dense and row-major. Messages call it `name`. Throws an input error unless there is
  // one stride for each axis, or if no memory could hold the tensor.
  Tensor(std::string name, Extents shape, Extents strides = {});

  const std::string& name() const { return name_; }
  const Extents& shape() const { return shape_; }
  const Extents& strides() const { return strides_; }
  std::size_t rank() const { return shape_.size(); }

  // Returns how many elements the tensor spans from its first to its last, with any gaps. Returns 0 if it has none.
  std::uint64_t length() const { return length_; }

  // Throws an input error unless its strides plainly give each element a place of its own, as an output's must.
  void refuse_overlap() const;

 private:
  std::string name_;
  Extents shape_;
  Extents strides_;
  std::uint64_t length_ = 0;
};

// Returns a text such as "64x32", or "a scalar" if there are no extents.
std::string format_extents(const Extents& extents);

// Reads lists such as "64x32x8,8x16", in which a scalar has an empty list. Throws an input error that starts with
// `place` if a word is not a whole number.
std::vector<Extents> parse_extent_lists(std::string_view text, std::string_view place);

}  // namespace gpukern
