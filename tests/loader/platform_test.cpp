#include "gpu/platform.h"

#include <doctest/doctest.h>

#include "base/strings.h"
#include "bundle/writer.h"
#include "loader/resolve.h"

namespace gpukern {
namespace {

std::string best_four(int arch) {
  std::vector<std::string> names;
  for (const Target target : runnable_targets({{arch}})) names.push_back(target.name());
  names.resize(4);
  return join(names, " ");
}

// The target chosen from a bundle of these targets and NVRTC versions, or the error.
std::string choice(const std::vector<std::pair<Target, std::string>>& images, const Platform& platform) {
  BundleWriter writer;
  for (const auto& [target, version] : images)
    writer.add("k", {}, {}, target, {.toolchain_version = version}, {target.output, "code"}, {}, "");
  const std::string bytes = writer.bytes();
  Backend backend({}, {});
  try {
    const Query query = Query::of_bundle(std::make_shared<const Bundle>(bytes, "b"), "k");
    return resolve(backend, query, platform).get().target.name();
  } catch (const Error& error) {
    CHECK(error.kind() == ErrorKind::miss);
    return error.cause();
  }
}

}  // namespace

TEST_CASE("a GPU runs its own cubins, then its major architecture's, then older PTX") {
  CHECK(best_four(89) == "sm_89 sm_86 sm_80 compute_89");
  CHECK(best_four(87) == "sm_87 compute_87 compute_86 compute_80");
  CHECK(best_four(90) == "sm_90a sm_90 compute_90a compute_90");
  CHECK(best_four(103) == "sm_103a sm_103f sm_103 sm_100f");
  CHECK(best_four(130) == "sm_130 compute_130 compute_121 compute_120");
  CHECK(!Platform{{100}}.can_run({{90, 'a'}, OutputKind::ptx}));
  CHECK(!Platform{{120}}.can_run({{100, 'f'}, OutputKind::ptx}));
}

TEST_CASE("no image is served that the GPU or its driver cannot run") {
  const Target sm_80{{80}, OutputKind::cubin};
  const Target compute_80{{80}, OutputKind::ptx};
  CHECK(choice({{sm_80, "12.9"}, {{{86}}, "12.9"}}, {{86}, 12090}) == "sm_80");
  CHECK(choice({{sm_80, "12.9"}}, {{80}, 12020}) == "sm_80");
  CHECK(choice({{sm_80, "13.0"}, {{{70}}, "12.9"}}, {{80}, 12090}) == "compute_70");
  CHECK(choice({{sm_80, "13.0"}, {compute_80, "13.0"}}, {{90}, 13000}) == "compute_80");
  CHECK(contains(choice({{compute_80, "12.9"}}, {{90}, 12080}), "this driver, for CUDA 12.8, is too old"));
  CHECK(contains(choice({{sm_80, "13.0"}, {compute_80, "13.0"}}, {{75}, 13000}), "architecture, sm_75"));
}

TEST_CASE("a bundled value serves another spelling only if that would give the same code") {
  CHECK(means_the_same("f32", "float", ValueType::dtype));
  CHECK(means_the_same("0x10", "16", ValueType::integer));
  CHECK(means_the_same("2", "2.0", ValueType::real));
  CHECK(means_the_same("[[0.5,0.001]]", "{{0.50, 1e-3}}", std::nullopt));
  CHECK(!means_the_same("2.0", "2", std::nullopt));
  CHECK(!means_the_same("0x10", "16", ValueType::string));
  CHECK(!means_the_same("f32", "float", std::nullopt));
  CHECK(!means_the_same("4u", "4", ValueType::integer));
  CHECK(!means_the_same("0.1", "0.1f", ValueType::real));
  CHECK(!means_the_same("{1, 2}", "{1.0, 2}", ValueType::array));
}

}  // namespace gpukern
