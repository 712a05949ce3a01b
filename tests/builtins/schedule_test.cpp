#include "builtins/linalg/schedule.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>

#include "builtins/linalg/product.h"
#include "builtins/teams.h"
#include "seeded.h"

namespace gpukern {
namespace {

Device device_of(int arch, int multiprocessors, int shared_kib) {
  return {.arch = {arch},
          .multiprocessors = multiprocessors,
          .shared_bytes_per_block_opt_in = shared_kib * 1024,
          .shared_bytes_per_multiprocessor = (shared_kib + 1) * 1024};
}

std::string value_in(const Params& values, const std::string& name) {
  return std::ranges::find(values, name, &Params::value_type::first)->second;
}

// A matmul with the variant and the launch that the rules give it.
struct Planned {
  Planned(ScalarType type, std::uint64_t m, std::uint64_t n, std::uint64_t k, const Device& device) {
    static const Query matmul = Query::of_manifest("builtin:matmul", "");
    const ProductTask task = ProductTask::matmul(type, {"a", {m, k}}, {"b", {k, n}}, {"c", {m, n}});
    Query query = task.variant_of(matmul);
    for (const auto& [name, value] : task.suggestion_for(query, device)) query.set(name, value);
    values = query.request({device.arch, OutputKind::cubin}).origin.params;
    schedule = schedule_of(ProductShape::of_matmul(task.shape, type), values, device, /*can_slice=*/true);
  }

  unsigned blocks() const { return schedule.multiplying.grid[0] * schedule.slices(); }

  Params values;
  Schedule schedule;
};

bool is_boxed(std::string_view einsum, std::string_view shapes, std::string_view strides = "") {
  const Contraction contraction = Contraction::parse(einsum, shapes, strides);
  return BoxedProduct::of(ProductShape::of_contraction(contraction, ScalarType::f16, false)).has_value();
}

}  // namespace

TEST_CASE("any shape gets a variant that the manifest allows, and a launch that the GPU does") {
  Seeded seeded(20);
  const auto extent = [&] { return (1 + seeded.below(std::uint64_t{1} << seeded.below(15))) << 3 * seeded.below(2); };
  for (const Device& device : {device_of(70, 80, 96), device_of(75, 40, 64), device_of(80, 108, 163),
                               device_of(86, 3, 99), device_of(90, 132, 227), device_of(120, 170, 99)}) {
    for (int round = 0; round < 200; ++round) {
      const ScalarType type =
          std::array{ScalarType::f16, ScalarType::bf16, ScalarType::f32, ScalarType::f64}.at(round % 4);
      const std::array extents{extent(), extent(), extent()};
      INFO(device.arch.number, " ", name_of(type), " ", extents[0], " ", extents[1], " ", extents[2]);
      const Planned planned(type, extents[0], extents[1], extents[2], device);
      const LaunchShape& launch = planned.schedule.multiplying;
      CHECK(std::to_string(launch.block[0] * launch.block[1] * launch.block[2]) == value_in(planned.values, "THREADS"));
      CHECK(launch.block[2] <= 64);
      CHECK(launch.shared_bytes <= device.shared_bytes_per_block_opt_in);
      CHECK(planned.schedule.scratch_bytes <= 32 << 20);
      const bool is_direct = value_in(planned.values, "UNIT") == "direct";
      const std::uint64_t step = std::stoull(value_in(planned.values, is_direct ? "THREAD_K" : "TILE_K"));
      CHECK(planned.schedule.slices() <= divided_up(extents[2], step));
    }
  }
}

TEST_CASE("the depth is sliced only where the result cannot fill the GPU") {
  const Device hopper = device_of(90, 132, 227);
  for (const ScalarType type : {ScalarType::f16, ScalarType::f32, ScalarType::f64}) {
    CHECK(Planned(type, 8192, 8192, 8192, hopper).schedule.slices() == 1);
    CHECK(Planned(type, 1, 1, 100, hopper).schedule.slices() == 1);
    CHECK(Planned(type, 1, 1, 1 << 24, hopper).blocks() >= 132);
    CHECK(Planned(type, 64, 64, 1 << 20, hopper).blocks() >= 66);
    CHECK(value_in(Planned(type, 5000, 1, 5000, hopper).values, "UNIT") == "direct");
  }
}

TEST_CASE("a tile is no deeper or wider than it needs to be, and its loads are as long as the rows allow") {
  const Device hopper = device_of(90, 132, 227);
  CHECK(value_in(Planned(ScalarType::f32, 5000, 5000, 8, hopper).values, "TILE_K") == "8");
  CHECK(value_in(Planned(ScalarType::f16, 50000, 8, 500, hopper).values, "TILE_N") == "16");
  CHECK(value_in(Planned(ScalarType::f16, 5000, 5000, 5000, hopper).values, "UNIT") == "wgmma");
  CHECK(value_in(Planned(ScalarType::f32, 1000, 1002, 1000, hopper).values, "VECTOR") == "2");
  CHECK(value_in(Planned(ScalarType::f16, 1000, 1001, 1000, hopper).values, "VECTOR") == "8");
}

TEST_CASE("a request that sets a parameter gets no suggestion") {
  const ProductTask task = ProductTask::matmul(ScalarType::f32, {"a", {1, 9}}, {"b", {9, 9}}, {"c", {1, 9}});
  Query query = task.variant_of(Query::of_manifest("builtin:matmul", ""));
  CHECK(!task.suggestion_for(query, device_of(80, 108, 163)).empty());
  query.set("STAGES", "3");
  CHECK(task.suggestion_for(query, device_of(80, 108, 163)).empty());
}

TEST_CASE("the copy engine gets only the operands that its boxes fit") {
  CHECK(is_boxed("mk,nk->mn", "3x8,5x8"));
  CHECK(is_boxed("akb,ck->cab", "3x16x64,5x16"));
  CHECK(is_boxed("bqhd,bshd->bhqs", "2x9x3x16,2x7x3x16"));
  CHECK(!is_boxed("mk,nk->mn", "3x9,5x9"));
  CHECK(!is_boxed("mk,nk->mn", "3x8,5x8", "0x1"));
  CHECK(!is_boxed("mk,nk->mn", "3x0,5x0"));
  CHECK(!is_boxed("akb,ck->cab", "3x16x32,5x16"));
}

TEST_CASE("teams cover all their work, and none is larger than it needs") {
  Seeded seeded(21);
  for (int round = 0; round < 2000; ++round) {
    const TeamWork work{1 + seeded.below(std::uint64_t{1} << seeded.below(24)),
                        1 + seeded.below(32),
                        seeded.below(std::uint64_t{1} << seeded.below(32)),
                        1 + seeded.below(16),
                        16,
                        16,
                        round % 2 == 0};
    const LaunchShape launch = launch_of_teams(work, 132);
    const auto [x, y, z] = launch.block;
    CHECK(x * y * z == kTeamBlockThreads);
    CHECK(launch.grid[0] == divided_up(work.teams, std::uint64_t{x} * z));
    CHECK(std::uint64_t{launch.grid[1] - 1} * y <= work.steps);
  }
}

}  // namespace gpukern
