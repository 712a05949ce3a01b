#include "builtins/linalg/tiling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "builtins/linalg/tensor_maps.h"
#include "builtins/teams.h"

namespace gpukern {
namespace {

using Matrix = ProductShape::Matrix;

// The costs were fitted to times on an H100, over shapes of all kinds. Only their ratios matter. The columns are the
// members of Tiling.
// clang-format off
constexpr auto kWgmmaWithCopyEngine = std::to_array<Tiling>({
    {"wgmma", 128, 256, 64, 16, 256, 4, 4,   1, 523, 119, 2.6, 1},
    {"wgmma", 256, 128, 64, 32, 128, 4, 4,   1, 603, 123, 2.3, 1},
    {"wgmma", 128, 192, 64, 16, 192, 4, 4,   1, 371, 116, 2.8, 1},
    {"wgmma", 128, 128, 64, 16, 128, 6, 4,   1, 216, 106, 3.8, 1},
    {"wgmma", 128,  64, 64, 16,  64, 8, 4,   1, 134, 109, 3.4, 1},
    {"wgmma",  64, 128, 64, 16, 128, 8, 4,   1, 119,  99, 4.0, 1},
    {"wgmma",  64, 128, 64, 16, 128, 3, 4,   2, 192, 250, 1.2, 1},
    {"wgmma",  64,  64, 64, 16,  64, 8, 4,   1,  74,  99, 3.8, 1},
    {"wgmma",  64,  64, 64, 16,  64, 5, 4,   2,  57, 179, 2.5, 1},
});

constexpr auto kWgmmaWithoutCopyEngine = std::to_array<Tiling>({
    {"wgmma", 128, 256, 64, 16, 256, 4, 4,   1, 663, 127, 2.3, 1.64},
    {"wgmma", 128, 128, 64, 16, 128, 3, 4,   2, 346, 574, 0.9, 1.26},
    {"wgmma",  64,  64, 64, 16,  64, 3, 4,   4, 241, 439, 0.6, 1.00},
});

// The first is for GPUs without wgmma. Its costs were not measured, but scaled from the second's.
constexpr auto kMmaOf16Bits = std::to_array<Tiling>({
    {"mma",   128, 128, 32, 64,  64, 3, 4,   2, 620, 150, 2.5, 1.15},
    {"mma",    64,  64, 32, 32,  32, 3, 4,   4, 248, 119, 1.8, 1.15},
    {"mma",   128,  16, 64, 32,  16, 3, 4,   3, 439,  12, 0.9, 1.34},
    {"mma",    16, 128, 64, 16,  32, 3, 4,   3, 358,  37, 1.2, 1.57},
    {"mma",   128,  16, 16, 32,  16, 3, 4,   4,  96, 114, 2.0, 1.42},
    {"mma",    64,  32, 64, 16,  32, 4, 4,   4, 318,  46, 1.2, 1.18},
    {"mma",    64,  16, 64, 16,  16, 4, 4,   4, 264,  29, 1.2, 1.13},
    {"mma",    32,  32, 64, 16,  16, 4, 4,   4, 215,  46, 1.4, 1.15},
    {"mma",    16,  16, 64, 16,  16, 4, 4,   9, 111, 138, 0.8, 1.18},
});

// The first has too many sums in each thread for doubles.
constexpr auto kFma = std::to_array<Tiling>({
    {"fma",    64, 128, 16, 32,  64, 3, 4,   3, 622, 303, 1.3, 1.08},
    {"fma",    64,  64, 32, 32,  32, 2, 8,   4, 655, 375, 0.6, 1.08},
    {"fma",    64,  64, 16, 32,  32, 3, 4,   4, 346, 199, 0.7, 1.05},
    {"fma",    64,  64,  8, 32,  32, 3, 4,   4, 259,  66, 0.6, 1.01},
    {"fma",   128,  32, 16, 32,  32, 3, 4,   4, 372, 249, 0.7, 1.07},
    {"fma",    32, 128, 16, 32,  32, 3, 4,   4, 378, 183, 0.5, 1.06},
    {"fma",   128,  16, 32, 32,  16, 3, 4,   3, 582, 182, 0.5, 1.18},
    {"fma",    16, 128, 32, 16,  32, 3, 4,   3, 635,  93, 0.3, 1.10},
    {"fma",   128,  16,  8, 32,  16, 3, 4,   4, 201,  75, 0.6, 1.02},
    {"fma",    16, 128,  8, 16,  32, 3, 4,   4, 189,  25, 0.7, 1.11},
    {"fma",    32,  32, 32, 16,  16, 3, 4,   4, 286, 163, 0.3, 1.17},
    {"fma",    32,  32, 16, 16,  32, 3, 4,   8, 120, 153, 0.4, 1.19},
    {"fma",    16,  16, 32, 16,  16, 4, 4,  10, 127, 226, 0.3, 1.25},
});

// The first two are slow to write single elements, which matters if the depth is short.
constexpr auto kMmaOfDoubles = std::to_array<Tiling>({
    {"mma",   128,  64, 16, 32,  64, 3, 4,   2, 398, 266, 1.6, 1.95},
    {"mma",    64,  64, 16, 32,  32, 3, 4,   3, 206, 268, 1.9, 1.33},
    {"mma",    32,  64, 16, 16,  32, 4, 4,   3, 160, 100, 1.3, 1.41},
    {"mma",    64,  16, 16, 16,  16, 4, 4,   4, 152,   5, 0.6, 1.55},
    {"mma",    16,  64, 16, 16,  16, 4, 4,   4, 151,  19, 0.8, 1.34},
    {"mma",    32,  32, 16, 16,  16, 3, 4,   4, 129,  47, 1.0, 1.20},
    {"mma",    16,  16, 16, 16,  16, 2, 4,  16,  80, 151, 0.0, 1.31},
});
// clang-format on

constexpr double kBytesPerNanosecond = 2670;
constexpr double kSecondLaunchNanoseconds = 1480;
constexpr double kPartialBytesPerNanosecond = 1560;

// No asynchronous copy is as small as one 16-bit element. Steps that do without take so many times as long.
constexpr double kSlowdownWithoutRuns = 1.7;

// This also keeps the indices of kernels/linalg/slices.cuh within 32 bits.
constexpr std::uint64_t kMostPartialBytes = std::uint64_t{32} << 20;

double real(std::uint64_t number) { return static_cast<double>(number); }

// Returns how long the copy engine takes for one step of an operand. It loads a line of up to 64 elements at a time,
// and is slower if that straddles two cache lines. It is slower still for short lines, of which many blocks want the
// same few.
double engine_nanoseconds(const ProductShape& shape, const Matrix& operand, std::uint64_t outer, std::uint64_t tile) {
  const std::uint64_t length = operand.is_depth_fastest() ? shape.depth : outer;
  const std::uint64_t lines =
      operand.is_depth_fastest() ? std::min(tile, outer) : tile / 64 * std::min<std::uint64_t>(shape.depth, 64);
  if (length < 64) return real(lines) * 2.5 * std::sqrt(64 / real(std::max<std::uint64_t>(length, 1)));
  return real(lines) * (shape.straddles_cache_lines(operand) ? 1.7 : 0.95);
}

// The time of one tiling for one shape, but for what all tilings have in common.
class Model {
 public:
  Model(const Tiling& tiling, const ProductShape& shape, unsigned multiprocessors)
      : tiling_(tiling), shape_(shape), multiprocessors_(multiprocessors) {
    const std::uint64_t run_bytes = std::min(shape.a.run, shape.b.run) * shape.element_bytes();
    if (run_bytes < 16) tiling_.busy_ns *= tiling.if_unaligned;
    if (run_bytes == 2) {
      tiling_.busy_ns *= kSlowdownWithoutRuns;
      tiling_.idle_ns *= kSlowdownWithoutRuns;
    }
    if (tiling.unit == "wgmma" && BoxedProduct::of(shape)) {
      engine_ns_ = engine_nanoseconds(shape, shape.a, shape.rows, tiling.tile_m) +
                   engine_nanoseconds(shape, shape.b, shape.columns, tiling.tile_n);
    }
  }

  double nanoseconds(std::uint64_t slices) const {
    const std::uint64_t blocks_each = divided_up(tiling_.tiles_of(shape_) * slices, multiprocessors_);
    const double steps = real(divided_up(divided_up(shape_.depth, tiling_.tile_k), slices));
    const double working =
        (steps + tiling_.extra_steps) *
        (real(blocks_each) * tiling_.busy_ns + real(divided_up(blocks_each, tiling_.resident)) * tiling_.idle_ns);
    const double loading = real(blocks_each) * steps * engine_ns_;
    const double elements =
        real(shape_.rows + shape_.columns) * real(shape_.depth) + real(shape_.rows * shape_.columns);
    const double moving = real(shape_.batches * shape_.element_bytes()) * elements / kBytesPerNanosecond;
    // The three overlap, but not fully where they take about as long.
    const double all = std::sqrt(std::hypot(working * working, loading * loading, moving * moving));
    if (slices == 1) return all;
    return all + kSecondLaunchNanoseconds + real(slices * shape_.bytes_of_slice()) / kPartialBytesPerNanosecond;
  }

 private:
  Tiling tiling_;
  const ProductShape& shape_;
  unsigned multiprocessors_;
  double engine_ns_ = 0;
};

}  // namespace

std::uint64_t Tiling::tiles_of(const ProductShape& shape) const {
  return shape.batches * divided_up(shape.rows, tile_m) * divided_up(shape.columns, tile_n);
}

// This says the same as the default of UNIT in kernels/linalg/gpukern.json.
std::string_view tiled_unit_for(ScalarType type, Arch arch) {
  if (type == ScalarType::f32 || (type != ScalarType::f16 && arch.number < 80)) return "fma";
  return size_of(type) == 2 && arch.number == 90 ? "wgmma" : "mma";
}

std::vector<Tiling> tilings_for(std::string_view unit, const ProductShape& shape) {
  const bool has_doubles = shape.type == ScalarType::f64;
  std::vector<Tiling> tilings;
  const auto add = [&](std::span<const Tiling> more) { tilings.insert(tilings.end(), more.begin(), more.end()); };
  if (unit == "fma") {
    add(std::span(kFma).subspan(has_doubles ? 1 : 0));
  } else if (has_doubles) {
    add(std::span(kMmaOfDoubles).subspan(shape.c.run == 1 && shape.depth <= 64 ? 2 : 0));
  } else if (unit == "mma") {
    add(kMmaOf16Bits);
  } else {
    add(BoxedProduct::of(shape) ? std::span<const Tiling>(kWgmmaWithCopyEngine) : kWgmmaWithoutCopyEngine);
    // No tile of wgmma is smaller than 64 by 64.
    add(std::span(kMmaOf16Bits).subspan(2));
  }
  return tilings;
}

// Only a count that just fills the multiprocessors some number of times can be the best.
Slicing best_slicing(const Tiling& tiling, const ProductShape& shape, unsigned multiprocessors) {
  const Model model(tiling, shape, multiprocessors);
  Slicing best{1, model.nanoseconds(1)};
  const std::uint64_t tiles = tiling.tiles_of(shape);
  if (tiles == 0) return best;
  const std::uint64_t most =
      std::min(divided_up(shape.depth, tiling.tile_k) / 2, kMostPartialBytes / shape.bytes_of_slice());
  for (std::uint64_t halves = 1; halves <= std::uint64_t{2} * std::max(tiling.resident, 4U); ++halves) {
    const std::uint64_t slices = std::min(halves * multiprocessors / 2 / tiles, most);
    if (slices < 2) continue;
    const double nanoseconds = model.nanoseconds(slices);
    if (nanoseconds < best.nanoseconds) best = {static_cast<unsigned>(slices), nanoseconds};
  }
  return best;
}

}  // namespace gpukern
