#include "builtins/linalg/product.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "base/strings.h"
#include "gpu/driver/memory.h"

namespace gpukern {
namespace {

using Role = Contraction::Role;

constexpr std::array<const char*, 3> kTensorNames{"a", "b", "c"};

ScalarType supported(ScalarType type) {
  if (type == ScalarType::f16 || type == ScalarType::f32 || type == ScalarType::f64) return type;
  throw Error(ErrorKind::input, fmt::format("there is no product of {}", name_of(type)), "choose f16, f32 or f64");
}

std::uint64_t pitch_of(const Tensor& matrix) {
  if (matrix.length() == 0 || matrix.shape()[1] == 1 || matrix.strides()[1] == 1) return matrix.strides()[0];
  throw Error(ErrorKind::input, fmt::format("the rows of {} are not contiguous", matrix.name()),
              "for any strides, use the contraction mk,kn->mn");
}

std::uint64_t parameter(const Result& variant, const std::string& name) {
  const auto found = std::ranges::find(variant.params, name, &Params::value_type::first);
  const auto value = found == variant.params.end() ? std::nullopt : parse_integer(found->second);
  if (value > 0) return *value;
  throw Error(ErrorKind::input, fmt::format("{} has no parameter {}", variant.name, name),
              "give a request for the built-in kernel");
}

LaunchShape launch_of(const Contraction& shape, const Result& variant) {
  const auto tiles = [&](Role role, const char* tile) {
    return (shape.extent(role) + parameter(variant, tile) - 1) / parameter(variant, tile);
  };
  const std::uint64_t blocks = shape.extent(Role::batch) * tiles(Role::row, "TILE_M") * tiles(Role::column, "TILE_N");
  if (blocks > std::numeric_limits<std::int32_t>::max())
    throw Error(ErrorKind::input, "the result has more than 2^31 tiles", "compute it in parts");
  return {{static_cast<unsigned>(blocks), 1, 1},
          {static_cast<unsigned>(parameter(variant, "THREADS")), 1, 1},
          static_cast<unsigned>(parameter(variant, "SHARED_BYTES"))};
}

// Returns the ways to spell a shape for builtin:matmul. Its launch has M, N and K, and uses the size for each that is
// 0.
ProblemSpellings spellings_of(const std::array<std::uint64_t, 3>& extents) {
  ProblemSpellings spellings{.usual = {{"M", "0"}, {"N", "0"}, {"K", "0"}}};
  if (std::ranges::count(extents, 0) > 0) return spellings;
  // Each bit leaves one of M, N and K to the size. Leaving all three is the usual spelling.
  for (const unsigned left : {0U, 1U, 2U, 4U, 3U, 5U, 6U}) {
    ProblemSpellings::Exact spelling{spellings.usual};
    std::set<std::uint64_t> sizes;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      if ((left >> axis & 1U) != 0) {
        spelling.size = *sizes.insert(extents.at(axis)).first;
      } else {
        spelling.values[axis].second = std::to_string(extents.at(axis));
      }
    }
    if (sizes.size() <= 1) spellings.exact.push_back(std::move(spelling));
  }
  return spellings;
}

}  // namespace

ProductTask ProductTask::matmul(ScalarType type, const Tensor& a, const Tensor& b, const Tensor& c) {
  return {"matmul",
          supported(type),
          Contraction(Einsum("mk,kn->mn"), a, b, c),
          {c.shape()[0], c.shape()[1], a.shape()[1], pitch_of(a), pitch_of(b), pitch_of(c)}};
}

ProductTask ProductTask::contraction(ScalarType type, const Einsum& einsum, const Tensor& a, const Tensor& b,
                                     const Tensor& c) {
  return {"contract", supported(type), Contraction(einsum, a, b, c)};
}

Query ProductTask::variant_of(Query query) const {
  if (query.name() != kernel) {
    throw Error(ErrorKind::input, fmt::format("the request is for '{}', not for {}", query.name(), kernel),
                fmt::format("make it from builtin:{0}, or from a bundle's {0}", kernel));
  }
  query.set("T", name_of(type));
  if (kernel == "contract") {
    for (const auto& [key, value] : shape.values()) query.set(key, value);
  } else {
    query.describe_problem(spellings_of({matmul_arguments[0], matmul_arguments[1], matmul_arguments[2]}));
    // If this very shape has no choice, the size decides. It is the side of the cube that takes as much work.
    const auto extent = [&](Role role) { return static_cast<double>(shape.extent(role)); };
    query.set_size(std::llround(std::cbrt(extent(Role::row) * extent(Role::column) * extent(Role::depth))));
  }
  return query;
}

Product::Product(ProductTask task, std::shared_ptr<const LoadedModule> module)
    : task_(std::move(task)),
      module_(std::move(module)),
      launch_(launch_of(task_.shape, module_->result())),
      function_(module_->function(task_.kernel, launch_.shared_bytes)) {}

void Product::enqueue(std::array<DeviceAddress, 3> tensors, StreamHandle stream) const {
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    if (task_.shape.lengths().at(index) > 0)
      check_address(tensors.at(index), size_of(task_.type), kTensorNames.at(index));
  }
  if (!module_->context().is_alive())
    throw Error(ErrorKind::input, "the product's CUDA context was destroyed or reset", "create a new product");
  if (launch_.grid[0] == 0) return;

  const ContextScope scope(module_->context());
  const auto [a, b, c] = tensors;
  if (task_.kernel == "contract") return function_.launch(launch_, stream, a, b, c);
  std::apply([&](auto... sizes) { function_.launch(launch_, stream, a, b, c, sizes...); }, task_.matmul_arguments);
}

}  // namespace gpukern
