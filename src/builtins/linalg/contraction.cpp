#include "builtins/linalg/contraction.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "expr/value.h"

namespace gpukern {
namespace {

using Axis = Contraction::Axis;
using Role = Contraction::Role;

constexpr std::size_t kA = 0;
constexpr std::size_t kB = 1;
constexpr std::size_t kC = 2;

// A kernel counts the steps along the depth in 32 bits, and a step is at least 8.
constexpr std::uint64_t kMaxDepth = std::uint64_t{1} << 34;

Role role_of(char letter, const Einsum& einsum) {
  const auto is_in = [&](std::size_t tensor) {
    return einsum.subscripts().at(tensor).find(letter) != std::string::npos;
  };
  if (!is_in(kC)) return Role::depth;
  return !is_in(kB) ? Role::row : !is_in(kA) ? Role::column : Role::batch;
}

// A letter that a tensor has twice walks its diagonal, so the strides add up.
std::vector<Axis> axes_of(const Einsum& einsum, const std::array<const Tensor*, 3>& tensors) {
  std::map<char, Axis> by_letter;
  for (const std::size_t tensor : {kA, kB, kC}) {
    const std::string& letters = einsum.subscripts().at(tensor);
    for (std::size_t index = 0; index < letters.size(); ++index) {
      const std::uint64_t extent = tensors.at(tensor)->shape()[index];
      if (extent == 1) continue;
      Axis& axis = by_letter.try_emplace(letters[index], Axis{role_of(letters[index], einsum), extent}).first->second;
      axis.strides.at(tensor) += tensors.at(tensor)->strides()[index];
    }
  }
  std::vector<Axis> axes;
  axes.reserve(by_letter.size());
  for (const auto& entry : by_letter) axes.push_back(entry.second);
  return axes;
}

// Returns the tensor whose strides order a role's axes. Inputs are read many times, so it is an input that is
// contiguous along one of the axes, or else the output, or A for the depth. Strides of 0 sort last.
std::size_t leader_of(Role role, const std::vector<Axis>& group) {
  for (const std::size_t tensor : {kA, kB}) {
    if (std::ranges::any_of(group, [&](const Axis& axis) { return axis.strides.at(tensor) == 1; })) return tensor;
  }
  return role == Role::depth ? kA : kC;
}

bool continues(const Axis& fast, const Axis& slow) {
  return std::ranges::equal(fast.strides, slow.strides, {}, [&](std::uint64_t stride) { return stride * fast.extent; });
}

std::vector<Axis> group_of(Role role, std::vector<Axis> axes) {
  std::erase_if(axes, [&](const Axis& axis) { return axis.role != role; });
  if (std::ranges::count(axes, 0, &Axis::extent) > 0) return {{role, 0}};
  if (axes.empty()) return {{role, 1}};

  const std::size_t leader = leader_of(role, axes);
  std::ranges::sort(
      axes, {}, [&](const Axis& axis) { return std::tuple(axis.strides.at(leader) - 1, axis.strides, axis.extent); });
  std::vector<Axis> merged;
  std::uint64_t total = 1;
  for (const Axis& axis : axes) {
    if (role == Role::depth && axis.extent > kMaxDepth / total)
      throw Error(ErrorKind::input, "each result would be a sum of more than 2^34 terms", "contract in several steps");
    total *= axis.extent;
    if (!merged.empty() && continues(merged.back(), axis)) {
      merged.back().extent *= axis.extent;
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

}  // namespace

Contraction::Contraction(const Einsum& einsum, const Tensor& a, const Tensor& b, const Tensor& c)
    : lengths_{a.length(), b.length(), c.length()} {
  einsum.check(a, b, c);
  const std::vector<Axis> axes = axes_of(einsum, {&a, &b, &c});
  for (const Role role : {Role::batch, Role::row, Role::column, Role::depth}) {
    std::ranges::copy(group_of(role, axes), std::back_inserter(axes_));
  }
}

Contraction Contraction::parse(std::string_view einsum, std::string_view shapes, std::string_view strides) {
  const Einsum subscripts(einsum);
  const std::vector<Extents> shape_of = parse_extent_lists(shapes, "--shapes");
  std::vector<Extents> strides_of = parse_extent_lists(strides, "--strides");
  if (shape_of.size() != 2)
    throw Error(ErrorKind::input, "--shapes must have those of A and B", "write --shapes 64x32x8,8x16");
  if (strides_of.size() > 3)
    throw Error(ErrorKind::input, "--strides has more than those of A, B and C", "write --strides 256x8x1,1x8");
  strides_of.resize(3);
  const Tensor a("A", shape_of[kA], strides_of[kA]);
  const Tensor b("B", shape_of[kB], strides_of[kB]);
  return {subscripts, a, b, Tensor("C", subscripts.result_shape(a, b), strides_of[kC])};
}

std::uint64_t Contraction::extent(Role role) const {
  std::uint64_t product = 1;
  for (const Axis& axis : axes_) product *= axis.role == role ? axis.extent : 1;
  return product;
}

Params Contraction::values() const {
  std::vector<std::int64_t> table;
  for (const auto& [role, extent, strides] : axes_) {
    table.insert(table.end(), {static_cast<std::int64_t>(role), static_cast<std::int64_t>(extent)});
    table.insert(table.end(), strides.begin(), strides.end());
  }
  return {{"AXES", initialiser_of(table.data(), std::array{axes_.size(), table.size() / axes_.size()})},
          {"BATCH", std::to_string(extent(Role::batch))},
          {"ROWS", std::to_string(extent(Role::row))},
          {"COLUMNS", std::to_string(extent(Role::column))},
          {"DEPTH", std::to_string(extent(Role::depth))},
          {"A_LENGTH", std::to_string(lengths_[kA])},
          {"B_LENGTH", std::to_string(lengths_[kB])},
          {"C_LENGTH", std::to_string(lengths_[kC])}};
}

}  // namespace gpukern
