#include "builtins/linalg/schedule.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "builtins/linalg/tiling.h"
#include "builtins/teams.h"

namespace gpukern {
namespace {

using Matrix = ProductShape::Matrix;

// The results that one thread of the direct unit makes, and the depth of one of its steps.
struct Patch {
  std::uint64_t m;
  std::uint64_t n;
  std::uint64_t k;
};

const std::string& text_of(const Params& values, const std::string& name) {
  const auto found = std::ranges::find(values, name, &Params::value_type::first);
  if (found != values.end()) return found->second;
  throw Error(ErrorKind::input, "the kernel has no parameter " + name, "give a request for the built-in kernel");
}

unsigned number_of(const Params& values, const std::string& name) {
  const std::optional<std::int64_t> number = parse_integer(text_of(values, name));
  if (number && *number > 0 && *number <= 1 << 20) return static_cast<unsigned>(*number);
  throw Error(ErrorKind::input, fmt::format("the kernel's {} is out of range", name),
              "give a request for the built-in kernel");
}

std::uint64_t depth_run(const Matrix& operand) { return operand.is_depth_fastest() ? operand.run : 1; }

bool has_tiny_matrices(const ProductShape& shape) {
  const std::uint64_t side = shape.type == ScalarType::f64 ? 8 : 16;
  return shape.batches > 1 && std::max(shape.rows, shape.columns) <= side && shape.depth <= 32;
}

// Small matrices by the thousand, or a few outer products, where many threads share what each reads.
bool is_shallow(const ProductShape& shape) {
  const std::uint64_t deepest = shape.rows <= 64 ? 8 : shape.element_bytes() == 2 ? 7 : 4;
  return has_tiny_matrices(shape) || (std::min(shape.rows, shape.columns) > 2 && shape.depth <= deepest);
}

Patch shallow_patch(const ProductShape& shape) {
  const std::uint64_t vector = 16 / shape.element_bytes();
  const std::uint64_t run = std::min(std::max(depth_run(shape.a), depth_run(shape.b)), std::bit_floor(shape.depth));
  if (has_tiny_matrices(shape)) {
    return {std::min<std::uint64_t>(shape.rows, shape.rows > 8 || shape.element_bytes() == 2 ? 4 : 2),
            std::min<std::uint64_t>({shape.columns, vector, 4}), run};
  }
  // Writing takes the time here. Large patches save loads, but a small result needs many threads, and a wide patch
  // that is not aligned scatters a warp's writes.
  const std::uint64_t results = shape.batches * shape.rows * shape.columns;
  const bool has_wide_runs = shape.c.run * shape.element_bytes() >= 8;
  const std::uint64_t height = results >= 1 << 22 && shape.depth <= 2 && has_wide_runs ? 8 : 4;
  const Patch patch = results < 1 << 20 ? Patch{2, std::max<std::uint64_t>(vector / 2, 2), 1}
                                        : Patch{height, has_wide_runs ? shape.c.run : 4, 1};
  return {std::min(shape.rows, patch.m), std::min(shape.columns, patch.n), run >= 4 ? run : 1};
}

// One operand has so few lines that a thread can keep sums for all of them, while the other streams past once.
std::optional<Patch> thin_patch(const ProductShape& shape, Arch arch) {
  const bool is_tall = shape.rows >= shape.columns;
  const auto [few, many] = std::minmax(shape.rows, shape.columns);
  const Matrix& wide = is_tall ? shape.a : shape.b;
  const Matrix& thin = is_tall ? shape.b : shape.a;
  const bool is_aligned = wide.run * shape.element_bytes() == 16;
  // Tensor cores keep up with the memory however empty their tiles are. Plain multiply-adds do not.
  std::uint64_t most = 4;
  if (shape.type == ScalarType::f64 && tiled_unit_for(shape.type, arch) == "mma" && many > 8) most = 2;
  if (tiled_unit_for(shape.type, arch) == "wgmma" && is_aligned && thin.run == wide.run) most = 1;
  if (shape.type == ScalarType::f32 && is_aligned && thin.is_depth_fastest() && many > 8) most = 8;
  if (few > most && many > 4) return std::nullopt;

  const std::uint64_t lines = !wide.is_depth_fastest() ? wide.run : few == 1 && is_aligned ? 1 : 4;
  const std::uint64_t depth = wide.is_depth_fastest() ? wide.run : std::min<std::uint64_t>(depth_run(thin), 4);
  return is_tall ? Patch{std::min(lines, many), few, depth} : Patch{few, std::min(lines, many), depth};
}

Params direct_values(const ProductShape& shape, Patch patch) {
  // A thread has registers for this many bytes on their way from memory.
  constexpr std::uint64_t kBytesAtOnce = 192;
  const std::uint64_t step_bytes = (patch.m + patch.n) * std::max<std::uint64_t>(patch.k * shape.element_bytes(), 4);
  const std::uint64_t most = std::min<std::uint64_t>(std::bit_ceil(divided_up(shape.depth, patch.k)), 8);
  return {{"UNIT", "direct"},
          {"THREAD_M", std::to_string(patch.m)},
          {"THREAD_N", std::to_string(patch.n)},
          {"THREAD_K", std::to_string(patch.k)},
          {"UNROLL", std::to_string(std::clamp<std::uint64_t>(std::bit_floor(kBytesAtOnce / step_bytes), 1, most))}};
}

// This says the same as SHARED_BYTES in kernels/linalg/gpukern.json.
std::uint64_t shared_bytes_of(const Tiling& tiling, std::uint64_t element_bytes) {
  const std::uint64_t lines = std::max(tiling.tile_m, tiling.tile_k) + std::max(tiling.tile_n, tiling.tile_k);
  const std::uint64_t padding = tiling.unit == "wgmma" ? 0 : lines * std::max<std::uint64_t>(16, 4 * element_bytes);
  return tiling.stages * (element_bytes * tiling.tile_k * (tiling.tile_m + tiling.tile_n) + padding);
}

Params tiled_values(const ProductShape& shape, const Device& device) {
  std::optional<Tiling> best;
  double least = 0;
  for (Tiling tiling : tilings_for(tiled_unit_for(shape.type, device.arch), shape)) {
    // A step may have 32 to 128 bytes of each line. The shortest waste most of a cache line if more steps follow.
    const std::uint64_t step_bytes = tiling.tile_k * shape.element_bytes();
    if (step_bytes < 32 || (step_bytes == 32 && shape.depth > 64)) continue;
    if (step_bytes > 128) {
      tiling.tile_k /= 2;
      tiling.busy_ns /= 2;
    }
    const auto fits = [&] {
      return std::cmp_less_equal(shared_bytes_of(tiling, shape.element_bytes()), device.shared_bytes_per_block_opt_in);
    };
    while (!fits() && tiling.stages > 2) --tiling.stages;
    const double time = best_slicing(tiling, shape, device.multiprocessors).nanoseconds;
    if (fits() && (!best || time < least)) std::tie(best, least) = std::pair(tiling, time);
  }
  if (!best) return {};

  // A variant for shorter runs copies them without its slow path. Only runs of one 16-bit element are too short for
  // that.
  const std::uint64_t run = std::min(shape.a.run, shape.b.run);
  const std::uint64_t vector = run * shape.element_bytes() > 2 ? run : 8;
  return {{"UNIT", std::string(best->unit)},        {"TILE_M", std::to_string(best->tile_m)},
          {"TILE_N", std::to_string(best->tile_n)}, {"TILE_K", std::to_string(best->tile_k)},
          {"WARP_M", std::to_string(best->warp_m)}, {"WARP_N", std::to_string(best->warp_n)},
          {"STAGES", std::to_string(best->stages)}, {"UNROLL", std::to_string(best->unroll)},
          {"VECTOR", std::to_string(vector)}};
}

LaunchShape direct_launch(const ProductShape& shape, const Params& values, unsigned multiprocessors) {
  const Patch patch{number_of(values, "THREAD_M"), number_of(values, "THREAD_N"), number_of(values, "THREAD_K")};
  const bool is_tall = shape.rows >= shape.columns;
  const bool is_along_depth = (is_tall ? shape.a : shape.b).is_depth_fastest() || shape.rows * shape.columns == 1;
  const std::uint64_t line_bytes = (is_tall ? patch.m : patch.n) * shape.element_bytes();
  return launch_of_teams({.teams = shape.batches * divided_up(shape.rows, patch.m) * divided_up(shape.columns, patch.n),
                          .results = patch.m * patch.n,
                          .steps = divided_up(shape.depth, patch.k),
                          .steps_at_once = number_of(values, "UNROLL"),
                          .piece_bytes = line_bytes,
                          .step_bytes = line_bytes * patch.k,
                          .is_along_steps = is_along_depth && !is_shallow(shape)},
                         multiprocessors);
}

// A variant that the user or `tune` chose is taken to cost what the nearest known tiling would at its size.
Tiling tiling_of(const ProductShape& shape, const Params& values) {
  const std::string& unit = text_of(values, "UNIT");
  const unsigned m = number_of(values, "TILE_M");
  const unsigned n = number_of(values, "TILE_N");
  const unsigned k = number_of(values, "TILE_K");
  const unsigned stages = number_of(values, "STAGES");
  const auto distance = [&](const Tiling& known) {
    return std::tuple(known.unit != unit,
                      std::abs(std::log2(1.0 * m / known.tile_m)) + std::abs(std::log2(1.0 * n / known.tile_n)),
                      known.tile_k != k, known.stages != stages);
  };
  Tiling tiling = std::ranges::min(tilings_for(unit, shape), {}, distance);
  tiling.busy_ns *= 1.0 * m * n * k / (tiling.tile_m * tiling.tile_n * tiling.tile_k);
  std::tie(tiling.tile_m, tiling.tile_n, tiling.tile_k) = std::tuple(m, n, k);
  return tiling;
}

LaunchShape tiled_launch(const ProductShape& shape, const Params& values, unsigned multiprocessors) {
  const Tiling tiling = tiling_of(shape, values);
  return {{grid_extent(tiling.tiles_of(shape)), best_slicing(tiling, shape, multiprocessors).slices, 1},
          {number_of(values, "THREADS"), 1, 1}};
}

}  // namespace

Params suitable_values(const ProductShape& shape, const Device& device) {
  if (shape.batches * shape.rows * shape.columns == 0 || shape.depth == 0) return direct_values(shape, {1, 1, 1});
  if (is_shallow(shape)) return direct_values(shape, shallow_patch(shape));
  if (const std::optional<Patch> patch = thin_patch(shape, device.arch)) return direct_values(shape, *patch);
  return tiled_values(shape, device);
}

Schedule schedule_of(const ProductShape& shape, const Params& values, const Device& device, bool can_slice) {
  const auto multiprocessors = static_cast<unsigned>(device.multiprocessors);
  Schedule schedule{text_of(values, "UNIT") == "direct" ? direct_launch(shape, values, multiprocessors)
                                                        : tiled_launch(shape, values, multiprocessors)};
  schedule.multiplying.shared_bytes = number_of(values, "SHARED_BYTES");
  if (!can_slice) schedule.multiplying.grid[1] = 1;
  if (schedule.slices() == 1) return schedule;
  schedule.adding = launch_over_slices(shape.bytes_of_slice() / 16, schedule.slices(), multiprocessors);
  schedule.scratch_bytes = schedule.slices() * shape.bytes_of_slice();
  return schedule;
}

LaunchShape mapped_launch_of(const ProductShape& shape, const Params& values, const Device& device,
                             const Schedule& schedule) {
  // A Pipeline has two strips for each warp and its barriers, besides the stages. The driver takes 1 KiB of each block.
  constexpr unsigned kStripsBytes = 4096;
  constexpr unsigned kBarrierBytes = 128;
  constexpr unsigned kDriverBytes = 1024;
  const auto multiprocessors = static_cast<unsigned>(device.multiprocessors);
  const unsigned warps = number_of(values, "THREADS") / 32;
  const unsigned tile_m = number_of(values, "TILE_M");
  const unsigned work = schedule.multiplying.grid[0] * schedule.slices();

  LaunchShape launch = schedule.multiplying;
  launch.block[0] += 32;
  launch.shared_bytes += warps * kStripsBytes + kBarrierBytes;
  const bool fits_twice = warps == 4 && std::cmp_less_equal(2 * (launch.shared_bytes + kDriverBytes),
                                                            device.shared_bytes_per_multiprocessor);
  launch.grid = {std::min(work, (fits_twice ? 2 : 1) * multiprocessors), 1, 1};

  // Sharing B's tiles costs a microsecond, and pays where the L2 cache is the limit for long enough.
  const bool can_pair = warps == 8 && divided_up(shape.rows, tile_m) % 2 == 0 && launch.grid[0] % 2 == 0;
  const std::uint64_t steps = divided_up(work, multiprocessors) * shape.depth / 64 / schedule.slices();
  const bool is_straddling = shape.straddles_cache_lines(shape.a) || shape.straddles_cache_lines(shape.b);
  if (can_pair && (is_straddling ? steps >= 24 : steps >= 192 && number_of(values, "TILE_N") == 256))
    launch.cluster = 2;
  return launch;
}

}  // namespace gpukern
