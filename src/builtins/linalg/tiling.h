// The tilings that the products choose from, and a model of how long each takes.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/target.h"
#include "builtins/linalg/product_shape.h"

namespace gpukern {

// The parameters of a tiled variant, and its costs.
struct Tiling {
  std::string_view unit;
  unsigned tile_m;
  unsigned tile_n;
  unsigned tile_k;
  unsigned warp_m;
  unsigned warp_n;
  unsigned stages;
  unsigned unroll;

  unsigned resident;    // So many blocks share a multiprocessor.
  double busy_ns;       // One step of a block occupies the multiprocessor for so long.
  double idle_ns;       // The blocks that run together wait so long in each step.
  double extra_steps;   // Starting a tile and writing it take as long as so many steps.
  double if_unaligned;  // A step keeps it busy so many times as long if the runs are shorter than 16 bytes.

  std::uint64_t tiles_of(const ProductShape& shape) const;
};

// Returns the value of UNIT that has the best instructions for tiles of this type.
std::string_view tiled_unit_for(ScalarType type, Arch arch);

// Returns the tilings that are worth considering where `unit` has the best instructions.
std::vector<Tiling> tilings_for(std::string_view unit, const ProductShape& shape);

struct Slicing {
  unsigned slices;
  double nanoseconds;
};

// Returns the number of slices of the depth with which the tiling is quickest, and the time that it then takes.
Slicing best_slicing(const Tiling& tiling, const ProductShape& shape, unsigned multiprocessors);

}  // namespace gpukern
