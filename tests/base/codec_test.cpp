#include "base/codec.h"

#include <doctest/doctest.h>

#include "base/outcome.h"

namespace gpukern {
namespace {

Output sample_output() {
  return {.kind = OutputKind::cubin,
          .image = std::string("\0\xff", 2),
          .lowered_names = {{"g<int>", "_Z1gIiEvv"}},
          .kernels = {{.name = "k", .parameter_sizes = {8, 4000}, .resources = Resources{.registers = 255}},
                      {.name = "more", .resources = Resources{.others = {{"scalar_registers", 102}}}}}};
}

}  // namespace

TEST_CASE("a value decodes from its own bytes, and from no shorter or longer ones") {
  const std::string bytes = encode(sample_output());
  CHECK(decode<Output>(bytes) == sample_output());
  CHECK(!decode<Output>(bytes + '\0'));
  for (std::size_t length = 0; length < bytes.size(); ++length) CHECK(!decode<Output>(bytes.substr(0, length)));
}

TEST_CASE("a false length is refused before it is allocated") {
  const std::string huge = encode(std::uint64_t{1} << 62);
  CHECK(!decode<std::string>(huge));
  CHECK(!decode<std::vector<Kernel>>(huge));
}

}  // namespace gpukern
