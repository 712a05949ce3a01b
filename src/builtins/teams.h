// How the kernels that read each element once spread their work. A few results are made by a team of threads,
// which take the steps in turn. A team lies along y, in the block and in the grid, and each row of the grid is a slice.
#pragma once

#include <cstdint>

#include "gpu/driver/module.h"

namespace gpukern {

inline constexpr unsigned kTeamBlockThreads = 256;

constexpr std::uint64_t divided_up(std::uint64_t amount, std::uint64_t each) { return (amount + each - 1) / each; }

struct TeamWork {
  std::uint64_t teams;
  std::uint64_t results;        // Each team makes so many,
  std::uint64_t steps;          // in so many steps.
  std::uint64_t steps_at_once;  // A thread overlaps the loads of so many.
  std::uint64_t piece_bytes;    // Unless is_along_steps, neighbouring teams read pieces so far apart.
  std::uint64_t step_bytes;     // A thread reads so much of the large input in one step.
  bool is_along_steps;          // Neighbours in memory belong to one team's next steps, and not to the next teams.
};

// Throws an input error if there are too many teams for a grid.
LaunchShape launch_of_teams(const TeamWork& work, unsigned multiprocessors);

// Returns the launch that merges the slices of so many results.
LaunchShape launch_over_slices(std::uint64_t results, unsigned slices, unsigned multiprocessors);

// Returns `blocks` as the extent of a grid. Throws an input error if no grid is so large.
unsigned grid_extent(std::uint64_t blocks);

}  // namespace gpukern
