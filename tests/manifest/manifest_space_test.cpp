#include <doctest/doctest.h>

#include <array>
#include <string>

#include "manifest/launch/launch.h"

namespace gpukern {
namespace {

using Three = std::array<unsigned, 3>;

LaunchCase resolved(const std::string& launch, std::int64_t size) {
  const std::string file = "m.json";
  const JsonNode document = parse_json(launch, file);
  return read_launch(JsonField(document, file), ".")
      ->resolve({{"size", Value::of(size)}, {"MAPPING", Value::untyped("blockwise4d")}});
}

KernelCall reference_of(const std::string& reference) {
  const std::string launch = R"({"space": {"mapping": "Linear3D", "sparse": "size"}, "block": 10,
      "args": {"type": "f32", "length": 1, "expect": "reference"}, "reference": )";
  return *resolved(launch + reference + "}", 100).reference;
}

TEST_CASE("a launch's space gives its grid and block") {
  const KernelCall linear = resolved(R"({"block": [4, 2], "space": {"mapping": "Linear3D", "order": [2, 1, 0],
      "dense": [["size", -1, -2], {"start": 1, "stop": 6, "dependent": true}, "size"]}})",
                                     20)
                                .call;
  CHECK(linear.grid == Three{3, 3, 20});
  CHECK(linear.block == Three{4, 2, 1});

  const KernelCall blockwise = resolved(R"({"space": {"mapping": "$MAPPING$", "dense": [2, 3, [1, "size"]]}})", 9).call;
  CHECK(blockwise.grid == Three{3, 2, 1});
  CHECK(blockwise.block == Three{8, 1, 1});

  const std::string vast = R"({"space": {"mapping": "Linear3D", "dense": [["-size", "size"]]}})";
  CHECK(resolved(vast, std::int64_t{1} << 32).call.grid == Three{1 << 25, 1, 1});
}

TEST_CASE("a launch without a range check is refused at the sizes that it does not cover exactly") {
  const std::string launch =
      R"({"block": 32, "space": {"mapping": "Linear3D", "dense": "size", "range_check": false}})";
  CHECK(resolved(launch, 64).call.grid == Three{2, 1, 1});
  CHECK_THROWS_WITH_AS(resolved(launch, 65), doctest::Contains("m.json:1: space: the range check cannot"), Error);
}

TEST_CASE("a reference inherits the space, and gets a grid that fits its own block") {
  CHECK(reference_of(R"("r")").grid == Three{10, 1, 1});
  CHECK(reference_of(R"({"kernel": "r", "block": 50})").grid == Three{2, 1, 1});
  CHECK(reference_of(R"({"kernel": "r", "grid": 7})").block == Three{10, 1, 1});
  CHECK(reference_of(R"({"kernel": "r", "grid": 7, "block": 50})").grid == Three{7, 1, 1});
  CHECK(reference_of(R"({"kernel": "r", "space": {"mapping": "Blockwise4D", "dense": 3}})").block == Three{3, 1, 1});
}

}  // namespace
}  // namespace gpukern
