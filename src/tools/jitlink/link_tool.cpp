#include "tools/jitlink/link_tool.h"

#include <fmt/core.h>

#include "base/codec.h"
#include "base/paths.h"
#include "base/strings.h"
#include "tools/jitlink/options.h"

namespace gpukern::jitlink {
namespace {

std::string with_users_names(std::string text, const Action& action) {
  for (const OriginFile& file : action.origin.files) text = replace_all(text, file.name, display_path(file.path));
  return text;
}

}  // namespace

Outcome LinkTool::run(const Action& action, const Roots& /*roots*/, const Toolchain& toolchain) {
  Outcome outcome = runner_(action, toolchain);
  if (is_call(action) && !outcome.failure && !outcome.uncacheable) note_trails(cache_, action, toolchain.identity);
  return outcome;
}

Description LinkTool::describe(const Action& action) const {
  Description description{
      .program = is_call(action) ? "a link" : "the link of " + action.origin.name,
      .folder_noun = "its folder",
      .cached_apart = "a program's own link is cached apart from those of the command line and of manifests",
      .last_resort = "the names or the types of its inputs changed"};
  for (std::size_t i = 0; i < action.inputs.size(); ++i) {
    const std::string unit =
        i < action.origin.files.size() ? file_name_of(action.origin.files[i].path) : fmt::format("input {}", i + 1);
    description.facts.push_back({Fact::Topic::file, unit, Digest::of(action.inputs[i].content)});
  }
  for (const std::string& option : options_of(action)) {
    const std::string subject(split(option, "=").front());
    description.facts.push_back({Fact::Topic::words, subject, Digest::of(option), "", false, abbreviated(option)});
  }
  return description;
}

Review LinkTool::review(const Action& action, const Roots& /*roots*/, const Outcome& outcome) const {
  Review review{.failure = outcome.failure};
  if (review.failure) review.failure->cause = with_users_names(review.failure->cause, action);
  if (const std::string log = with_users_names(std::string(trim(outcome.output.log)), action) + "\n"; log.size() > 1)
    review.diagnostics = {{log, log, log}};
  if (!outcome.failure && outcome.output.kernels.empty()) {
    review.warnings.push_back(
        fmt::format("{} has no kernels; if they are templates, instantiate them with --name", action.origin.name));
  }
  if (action.target.output == OutputKind::ptx) review.assembler_options = assembler_options_after(action.options);
  return review;
}

void note_trails(Cache& cache, const Action& action, const Digest& toolchain) {
  Digest trail = start_of_trail(action, toolchain);
  const std::vector<InputType> types = types_of(action);
  for (std::size_t i = 0; i < types.size(); ++i) {
    trail = longer_trail(trail, types[i], action.inputs[i].content);
    if (!is_known_trail(cache, trail)) cache.write_note(trail, true);
  }
}

}  // namespace gpukern::jitlink
