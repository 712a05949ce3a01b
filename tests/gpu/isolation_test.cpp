#include "gpu/bench/isolation.h"

#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>

#include "base/codec.h"
#include "base/strings.h"
#include "gpu/launch.h"

namespace gpukern {
namespace {

TEST_CASE("a job that throws, dies or hangs fails alone, and the next gets a fresh process") {
  int jobs_in_this_process = 0;
  Isolation isolation([&](const std::string& input) {
    if (input == "throw") throw Error(ErrorKind::kernel, "a fault", "mend it");
    if (input == "die") ::raise(SIGKILL);
    if (input == "hang") {
      const Watchdog watchdog(Seconds(0.01));
      ::pause();
    }
    return input + std::to_string(++jobs_in_this_process);
  });
  CHECK(isolation.run("").output == "1");
  CHECK(isolation.run(std::string(kMebibyte, 'x')).output == std::string(kMebibyte, 'x') + "2");
  CHECK(isolation.run("throw").failure->fix == "mend it");
  CHECK(contains(isolation.run("die").failure->cause, "died"));
  CHECK(isolation.run("").output == "1");
  CHECK(contains(isolation.run("hang").failure->cause, "did not finish"));
  CHECK(isolation.run("").output == "1");
  CHECK(jobs_in_this_process == 0);
}

TEST_CASE("a launch reaches the child with every digit") {
  const std::vector<Exact> values{0xffffffffffffffffULL, -0x7fffffffffffffffLL, 0.1, -2.5};
  LaunchCase launch{.call = {"k", {1, 2, 3}, {4, 5, 6}, 7}, .reference = KernelCall{"plainly"}, .flops = 9};
  launch.arguments.push_back({.name = "n", .type = ScalarType::u64, .initial = {Contents::Kind::list, values}});
  launch.arguments.push_back({.is_buffer = true, .length = 8, .expected = Contents{}, .tolerance = {1, 2, true}});
  const LaunchCase copy = decode<LaunchCase>(encode(launch)).value();
  CHECK(copy.arguments.at(0).initial.values == values);
  CHECK(copy.call.block[2] == 6);
  CHECK(copy.arguments.at(1).tolerance.relative == 2);
  CHECK(encode(copy) == encode(launch));

  launch.arguments[0].initial.values = {1};
  CHECK(encode_buffers(launch) == encode_buffers(copy));
  launch.arguments[1].length = 9;
  CHECK(encode_buffers(launch) != encode_buffers(copy));
}

}  // namespace
}  // namespace gpukern
