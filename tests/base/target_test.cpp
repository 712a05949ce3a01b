#include "base/target.h"

#include <doctest/doctest.h>

#include <set>

#include "base/codec.h"

namespace gpukern {

TEST_CASE("a target of either vendor keeps its name, in text and in a stored file") {
  const auto names = {"compute_75",    "sm_90",         "sm_90a",          "compute_100f",
                      "lto_80",        "gfx90a",        "gfx942",          "gfx1100",
                      "gfx942:xnack-", "gfx942:xnack+", "gfx942:sramecc+", "gfx90a:sramecc-:xnack+"};
  std::set<std::string> encodings;
  for (const std::string name : names) {
    const std::optional<Target> target = Target::parse(name);
    REQUIRE_MESSAGE(target.has_value(), name);
    CHECK(target->name() == name);
    CHECK((target->arch.vendor() == Vendor::amd) == name.starts_with("gfx"));
    CHECK(decode<Target>(encode(*target)) == target);
    encodings.insert(encode(*target));
  }
  CHECK(encodings.size() == names.size());
}

TEST_CASE("a name that is nearly a target's is none") {
  for (const char* name : {"", "80", "sm_", "sm_8.0", "gfx", "gfx80", "gfx942:xnack", "gfx942:xnack-:xnack+", "gfx942x",
                           "gfx942:xnack-:sramecc+", "sm_gfx942", "gfx-942", "gfx99999999999"})
    CHECK_MESSAGE(!Target::parse(name), name);
}

TEST_CASE("NVIDIA's targets are stored as the first release stored them") {
  CHECK(encode(Target{{90, 'a'}, OutputKind::cubin}) == "\x5a\x61\x01");
}

}  // namespace gpukern
