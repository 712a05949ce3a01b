#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

using Extents = std::vector<std::uint64_t>;

// Where a tensor's elements lie. Strides count elements.
class Tensor {
 public:
  static constexpr std::size_t kMaxRank = 64;

  // With no strides it is dense and row-major. `name` is for messages. Throws an input error if the strides are not one
  // for each axis, or if no memory could hold it.
  Tensor(std::string name, Extents shape, Extents strides = {});

  const std::string& name() const { return name_; }
  const Extents& shape() const { return shape_; }
  const Extents& strides() const { return strides_; }
  std::size_t rank() const { return shape_.size(); }

  // From its first element to its last, with any gaps. 0 if it has no elements.
  std::uint64_t length() const { return length_; }

  // Throws an input error unless its strides plainly give each element a place of its own, as an output's must.
  void refuse_overlap() const;

 private:
  std::string name_;
  Extents shape_;
  Extents strides_;
  std::uint64_t length_ = 0;
};

// "64x32"; "a scalar" for none.
std::string format_extents(const Extents& extents);

// Reads lists such as "64x32x8,8x16", in which a scalar's is empty. Throws an input error that starts with `place`.
std::vector<Extents> parse_extent_lists(std::string_view text, std::string_view place);

}  // namespace gpukern
