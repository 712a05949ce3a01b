#include "tools/nvrtc/actions.h"

#include <doctest/doctest.h>

#include <functional>
#include <set>

namespace gpukern::nvrtc {
namespace {

Action sample_action() {
  return {.tool = std::string(kCompileTool),
          .inputs = {{"k.cu", "__global__ void k() {}"}, {"a.h", "#define A 1"}},
          .options = {"--std=c++17", "-DW=4"},
          .name_expressions = {"k"},
          .target = {{80}},
          .source_folder = "/one/src",
          .include_folders = {"/one/include"}};
}

}  // namespace

TEST_CASE("each thing that can alter the output alters the key") {
  const std::vector<std::function<void(Action&)>> edits{
      [](Action&) {},
      [](Action& action) { action.inputs[0].name = "l.cu"; },
      [](Action& action) { action.inputs[0].content += " "; },
      [](Action& action) { action.inputs[1] = {"a.h#", "define A 1"}; },
      [](Action& action) { action.options = {"--std=c++17-DW=4"}; },
      [](Action& action) { action.options.emplace_back("k"), action.name_expressions.clear(); },
      [](Action& action) { action.target.arch = {90}; },
      [](Action& action) { action.target.arch = {90, 'a'}; },
      [](Action& action) { action.include_folders.emplace_back("/two"); },
      [](Action& action) { action.forced_includes = {{"", "pre.h"}}; },
      [](Action& action) { action.forced_includes = {{"/one", "pre.h"}}; },
      [](Action& action) { action.default_includes = false; },

      [](Action& action) { action.tool = kCallTool; },
      [](Action& action) { action.embeds_paths = true; },
      [](Action& action) { action.embeds_paths = true, action.source_folder = "/two/src"; },
  };
  std::set<Digest> keys;
  for (const auto& edit : edits) {
    Action action = sample_action();
    edit(action);
    action.target.output = OutputKind::cubin;
    keys.insert({keys_of(action).shared(), keys_of(action).output});
  }
  CHECK(keys.size() == 2 * edits.size());
}

TEST_CASE("the checkout's place and the kernel's name are not in the key") {
  Action moved = sample_action();
  moved.source_folder = "/two/src";
  moved.include_folders = {"/two/include"};
  moved.origin = {.name = "renamed", .params = {{"W", "4"}}};
  CHECK(keys_of(moved).output == keys_of(sample_action()).output);
}

}  // namespace gpukern::nvrtc
