#include "tools/nvrtc/supplements.h"

#include <doctest/doctest.h>

#include <cstdint>
#include <string>
#include <utility>

namespace gpukern::nvrtc {
namespace {

constexpr const char* kNeedsInt128 =
    "k.cu(1): error: 128-bit integer type is only supported in Linux with the \"--device-int128\" flag in NVRTC\n";

Outcome failed(std::string log, Dependencies dependencies = {}) {
  return {{.log = std::move(log)}, {}, std::make_shared<const Dependencies>(std::move(dependencies)), Failure{}};
}

Dependency file(const char* path, std::uint32_t identity) {
  return {path, PathKind::file, Digest::of("text"), identity};
}

// How often an action is compiled if it always fails with that log.
int attempts_at(Action action, const char* log) {
  action.inputs = {{"k.cu", ""}};
  int attempts = 0;
  compile_with_supplements(action, {.release = 13040}, [&](const Action&) {
    ++attempts;
    return failed(log);
  });
  return attempts;
}

TEST_CASE("only a failure for what nvcc always has is compiled again") {
  CHECK(attempts_at({}, kNeedsInt128) == 2);
  CHECK(attempts_at({}, "k.cu(1): error: identifier \"INT_MAX\" is undefined\n") == 2);
  CHECK(attempts_at({}, "k.cu(1): catastrophic error: cannot open source file \"cuda_fp16.h\"\n") == 2);

  CHECK(attempts_at({}, "k.cu(1): error: identifier \"value\" is undefined\n") == 1);
  CHECK(attempts_at({}, "k.cu(1): error: identifier \"FLT_MAX\" is undefined\n") == 1);
  CHECK(attempts_at({}, "k.cu(1): error: namespace \"std\" has no member \"vector\"\n") == 1);
  CHECK(attempts_at({}, "k.cu(1): catastrophic error: cannot open source file \"mine.h\"\n") == 1);
  CHECK(attempts_at({.default_includes = false}, "k.cu(1): error: identifier \"INT_MAX\" is undefined\n") == 1);
}

TEST_CASE("two names for one file keep one number across attempts") {
  const Outcome result = compile_with_supplements({}, {}, [](const Action& action) {
    if (action.options.empty()) return failed(kNeedsInt128, {file("src/a.h", 0), file("src/b.h", 1)});
    return Outcome{.dependencies = std::make_shared<const Dependencies>(
                       Dependencies{file("src/c.h", 0), file("src/link_to_b.h", 1), file("src/b.h", 1)})};
  });
  CHECK(*result.dependencies ==
        Dependencies{file("src/a.h", 0), file("src/b.h", 1), file("src/c.h", 2), file("src/link_to_b.h", 1)});
}

}  // namespace
}  // namespace gpukern::nvrtc
