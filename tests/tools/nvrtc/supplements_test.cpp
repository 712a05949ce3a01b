#include "tools/nvrtc/supplements.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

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

TEST_CASE("libcu++ is brought in only for what the small headers lack") {
  const auto lacking = [](const char* name) {
    return attempts_at({}, fmt::format("k.cu(1): error: namespace \"std\" has no member \"{}\"\n", name).c_str());
  };
  CHECK(lacking("lower_bound") == 2);
  CHECK(lacking("is_invocable_v") == 2);
  CHECK(lacking("lower_bonud") == 1);
  CHECK(attempts_at({}, "k.cu(1): error: identifier \"sort\" is undefined\n") == 1);
}

TEST_CASE("unmarked functions become device code only if all are CUTLASS's") {
  const auto unmarked = [](const char* file) {
    return fmt::format("{}(1): error: A function without execution space annotations is not allowed in JIT mode\n",
                       file);
  };
  CHECK(attempts_at({}, unmarked("include/cute/layout.hpp").c_str()) == 2);
  CHECK(attempts_at({}, unmarked("acute/angle.h").c_str()) == 1);
  CHECK(attempts_at({}, (unmarked("cutlass/half.h") + unmarked("k.cu")).c_str()) == 1);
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

TEST_CASE("a header keeps its number when a later attempt reads it through ./") {
  const Outcome result = compile_with_supplements({}, {}, [](const Action& action) {
    if (action.options.empty()) return failed(kNeedsInt128, {file("T0/cub/a.h", 0)});
    return Outcome{.dependencies =
                       std::make_shared<const Dependencies>(Dependencies{file("src/b.h", 0), file("T0/cub/./a.h", 1)})};
  });
  CHECK(*result.dependencies == Dependencies{file("T0/cub/a.h", 0), file("src/b.h", 1), file("T0/cub/./a.h", 0)});
}

}  // namespace
}  // namespace gpukern::nvrtc
