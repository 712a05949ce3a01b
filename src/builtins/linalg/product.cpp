#include "builtins/linalg/product.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "gpu/driver/memory.h"

namespace gpukern {
namespace {

using Role = Contraction::Role;

constexpr std::array<const char*, 3> kTensorNames{"a", "b", "c"};

// The layout of Matrices in kernels/linalg/matmul.cu. Tensors in contract.cu is its first member.
struct Arguments {
  std::array<DeviceAddress, 3> tensors;
  std::array<std::uint64_t, 6> sizes;
};

ScalarType supported(ScalarType type) {
  if (type == ScalarType::f16 || type == ScalarType::bf16 || type == ScalarType::f32 || type == ScalarType::f64)
    return type;
  throw Error(ErrorKind::input, fmt::format("there is no product of {}", name_of(type)),
              "choose f16, bf16, f32 or f64");
}

// A single row gets the pitch 0, which spoils no alignment.
std::uint64_t pitch_of(const Tensor& matrix) {
  if (matrix.length() == 0 || matrix.shape()[1] == 1 || matrix.strides()[1] == 1)
    return matrix.shape()[0] == 1 ? 0 : matrix.strides()[0];
  throw Error(ErrorKind::input, fmt::format("the rows of {} are not contiguous", matrix.name()),
              "for any strides, use the contraction mk,kn->mn");
}

bool has_value(const Params& values, const std::string& name, const std::string& value) {
  return std::ranges::count(values, Params::value_type(name, value)) > 0;
}

// A bundle of the first release has none of the kernels that came with this parameter.
bool is_of_first_release(const Result& variant) {
  return std::ranges::count(variant.params, "THREAD_M", &Params::value_type::first) == 0;
}

ProductShape shape_of(const ProductTask& task, const Params& values) {
  return task.kernel == "matmul"
             ? ProductShape::of_matmul(task.shape, task.type)
             : ProductShape::of_contraction(task.shape, task.type, has_value(values, "TRANSPOSE", "true"));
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
  // A bundle that was warmed from a recording knows the type only by its name in C.
  query.set("T", c_type_of(name_of(type)).value_or(""));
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

Params ProductTask::suggestion_for(const Query& query, const Device& device) const {
  const bool transpose = kernel == "contract" && has_transposed_result(shape);
  // A matmul of one column reads it as a contraction would.
  const bool has_rows = kernel == "matmul" && shape.extent(Role::column) != 1;
  Params values = suitable_values(
      has_rows ? ProductShape::of_matmul(shape, type) : ProductShape::of_contraction(shape, type, transpose), device);
  if (kernel == "contract") {
    // Its kernel works out the longest run of each tensor by itself.
    std::erase_if(values, [](const auto& value) { return value.first == "VECTOR"; });
    values.emplace_back("TRANSPOSE", transpose ? "true" : "false");
  }
  const Params own = shape.values();
  const bool is_open = std::ranges::all_of(
      query.values(), [&](const auto& value) { return value.first == "T" || std::ranges::count(own, value) > 0; });
  return is_open ? values : Params{};
}

Product::Product(ProductTask task, std::shared_ptr<const LoadedModule> module, const Device& device)
    : task_(std::move(task)),
      module_(std::move(module)),
      schedule_(schedule_of(shape_of(task_, module_->result().params), module_->result().params, device,
                            !is_of_first_release(module_->result()))),
      multiply_(module_->function(task_.kernel, schedule_.multiplying.shared_bytes)) {
  const Result& variant = module_->result();
  if (is_of_first_release(variant)) return;
  schedule_.multiplying.starts_early = schedule_.adding.starts_early = can_start_early(variant.target.arch);
  if (schedule_.slices() > 1) {
    add_slices_ = module_->function(task_.kernel + "_add_slices", 0);
    scratch_.emplace(module_->context(), StreamScratch::kFewParts, schedule_.scratch_bytes);
  }
  if (!has_value(variant.params, "UNIT", "wgmma")) return;
  const ProductShape shape = shape_of(task_, variant.params);
  const std::optional<BoxedProduct> boxed = BoxedProduct::of(shape);
  const LaunchShape launch = mapped_launch_of(shape, variant.params, device, schedule_);
  if (boxed && std::cmp_less_equal(launch.shared_bytes, device.shared_bytes_per_block_opt_in))
    mapped_ = Mapped{*boxed, launch, module_->function(task_.kernel + "_mapped", launch.shared_bytes)};
}

void Product::enqueue(std::array<DeviceAddress, 3> tensors, StreamHandle stream) const {
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    if (task_.shape.lengths().at(index) > 0)
      check_address(tensors.at(index), size_of(task_.type), kTensorNames.at(index));
  }
  if (!module_->context().is_alive())
    throw Error(ErrorKind::input, "the product's CUDA context was destroyed or reset", "create a new product");
  if (schedule_.multiplying.grid[0] == 0) return;

  const ContextScope scope(module_->context());
  if (!scratch_) return launch(tensors, 0, stream);
  (*scratch_)->lend(stream, [&](DeviceAddress partials) { launch(tensors, partials, stream); });
}

// The driver reads only as much of `arguments` as the kernel takes.
void Product::launch(const std::array<DeviceAddress, 3>& tensors, DeviceAddress partials, StreamHandle stream) const {
  const Arguments arguments{tensors, task_.matmul_arguments};
  const DeviceAddress a = tensors[0];
  const DeviceAddress b = tensors[1];
  const DeviceAddress c = add_slices_ ? partials : tensors[2];
  if (const std::optional<ProductMaps> maps = mapped_ ? mapped_->tensors.maps_at(tensors) : std::nullopt) {
    mapped_->function.launch(mapped_->launch, stream, arguments, partials, schedule_.slices(), *maps);
  } else if (task_.kernel == "contract") {
    multiply_.launch(schedule_.multiplying, stream, a, b, c);
  } else {
    std::apply([&](auto... sizes) { multiply_.launch(schedule_.multiplying, stream, a, b, c, sizes...); },
               task_.matmul_arguments);
  }
  if (add_slices_) add_slices_->launch(schedule_.adding, stream, arguments, partials, schedule_.slices());
}

}  // namespace gpukern
