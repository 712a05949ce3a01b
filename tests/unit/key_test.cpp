#include "model/key.h"

#include <doctest/doctest.h>

#include <functional>
#include <set>

namespace gpukern {
namespace {

Request sample_request() {
  return {.program_name = "k.cu",
          .source = "__global__ void k() {}",
          .headers = {{"a.h", "#define A 1"}},
          .options = {"--std=c++17", "-DW=4"},
          .name_expressions = {"k"},
          .target = {{80}},
          .source_folder = "/one/src",
          .include_folders = {"/one/include"}};
}

}  // namespace

TEST_CASE("each thing that can alter the output alters the key") {
  const std::vector<std::function<void(Request&)>> edits{
      [](Request&) {},
      [](Request& request) { request.program_name = "l.cu"; },
      [](Request& request) { request.source += " "; },
      [](Request& request) { request.headers = {{"a.h#", "define A 1"}}; },
      [](Request& request) { request.options = {"--std=c++17-DW=4"}; },
      [](Request& request) { request.options.emplace_back("k"), request.name_expressions.clear(); },
      [](Request& request) { request.target.arch = {90}; },
      [](Request& request) { request.target.arch = {90, 'a'}; },
      [](Request& request) { request.include_folders.emplace_back("/two"); },
      [](Request& request) { request.forced_includes = {{"", "pre.h"}}; },
      [](Request& request) { request.forced_includes = {{"/one", "pre.h"}}; },
      [](Request& request) { request.default_includes = false; },
      [](Request& request) { request.embeds_paths = true; },
      [](Request& request) { request.embeds_paths = true, request.source_folder = "/two/src"; },
  };
  std::set<Digest> keys;
  for (const auto& edit : edits) {
    Request request = sample_request();
    edit(request);
    keys.insert({Keys::of(request).ptx, Keys::of(request).cubin});
  }
  CHECK(keys.size() == 2 * edits.size());
}

TEST_CASE("the checkout's place and the kernel's name are not in the key") {
  Request moved = sample_request();
  moved.source_folder = "/two/src";
  moved.include_folders = {"/two/include"};
  moved.origin = {.name = "renamed", .params = {{"W", "4"}}, .budget = {.registers = 1}};
  CHECK(Keys::of(moved).ptx == Keys::of(sample_request()).ptx);
}

}  // namespace gpukern
