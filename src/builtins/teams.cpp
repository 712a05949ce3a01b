#include "builtins/teams.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/error.h"

namespace gpukern {
namespace {

constexpr std::uint64_t kThreads = kTeamBlockThreads;

constexpr std::uint64_t kBytesInFlight = 32768;  // This is for each multiprocessor.
constexpr std::uint64_t kMostResident = 4;
constexpr std::uint64_t kLeastTeam = 8;  // So many loads of 16 bytes fill a cache line.

// A second launch costs about as much as this many waits for memory.
constexpr std::uint64_t kWaitsPerLaunch = 4;

LaunchShape shape_of(std::uint64_t teams, std::uint64_t x, std::uint64_t y, std::uint64_t slices) {
  return {{grid_extent(divided_up(teams, kThreads / y)), static_cast<unsigned>(slices), 1},
          {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(kThreads / x / y)}};
}

}  // namespace

unsigned grid_extent(std::uint64_t blocks) {
  if (blocks > std::numeric_limits<std::int32_t>::max())
    throw Error(ErrorKind::input, "the result has more than 2^31 tiles", "compute it in parts");
  return static_cast<unsigned>(blocks);
}

LaunchShape launch_of_teams(const TeamWork& work, unsigned multiprocessors) {
  const std::uint64_t teams = std::max<std::uint64_t>(work.teams, 1);
  const std::uint64_t rounds = std::max<std::uint64_t>(divided_up(work.steps, work.steps_at_once), 1);
  // A multiprocessor needs so many blocks to keep the memory busy.
  const std::uint64_t least_resident =
      std::min(divided_up(kBytesInFlight / kThreads, work.steps_at_once * work.step_bytes), kMostResident);
  const auto team_for = [&](std::uint64_t resident) {
    return std::bit_ceil(divided_up(resident * kThreads * multiprocessors, teams));
  };
  const auto blocks_with = [&](std::uint64_t y) { return divided_up(teams, kThreads / y); };
  const auto fills_device = [&](std::uint64_t y) {
    return blocks_with(y) * 10 >= least_resident * multiprocessors * 9;
  };
  // Returns the largest team that leaves neighbouring threads so many bytes in one piece.
  const auto team_beside = [&](std::uint64_t bytes) {
    const std::uint64_t x =
        std::min<std::uint64_t>({std::bit_ceil(teams), std::bit_ceil(divided_up(bytes, work.piece_bytes)), 32});
    return std::min({std::bit_ceil(rounds), team_for(std::max<std::uint64_t>(least_resident, 2)), kThreads / x});
  };

  std::uint64_t y = 0;
  if (work.is_along_steps) {
    // Merging a team's sums takes about a round for each result. Two loads fill a sector of the cache.
    y = std::max({std::bit_floor(rounds / work.results), team_for(1), kLeastTeam});
    y = std::min({y, std::bit_ceil(rounds), kThreads});
    if (work.steps > 1) y = std::max<std::uint64_t>(y, 2);
  } else {
    // Narrow pieces are slower to read than wide ones, but quicker than a second launch.
    y = team_beside(128);
    if (!fills_device(y)) y = team_beside(64);
    if (!fills_device(y) && divided_up(rounds, y) > kWaitsPerLaunch) y = team_beside(256);
  }

  // Many sums take many registers.
  const std::uint64_t resident = work.results > 8 ? 2 : kMostResident;
  const std::uint64_t waits = divided_up(rounds, y);
  const std::uint64_t slices = std::min(resident * multiprocessors / blocks_with(y), waits);
  const bool is_worth_it =
      slices > 1 && (fills_device(y) ? waits > 16 * kWaitsPerLaunch : waits - waits / slices > kWaitsPerLaunch);
  // A block's z is at most 64.
  const std::uint64_t x = work.is_along_steps ? divided_up(kThreads, 64 * y) : kThreads / y;
  return shape_of(work.teams, x, y, is_worth_it ? slices : 1);
}

LaunchShape launch_over_slices(std::uint64_t results, unsigned slices, unsigned multiprocessors) {
  std::uint64_t y = 1;
  while (y < kThreads && 4 * y < slices && results * y < 4 * kThreads * multiprocessors) y *= 2;
  return shape_of(results, kThreads / y, y, 1);
}

}  // namespace gpukern
