#include "tools/nvcc/compile_tool.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "tools/cuda/diagnostics.h"
#include "tools/cuda/facts.h"
#include "tools/nvcc/option_set.h"

namespace gpukern::nvcc {
namespace {

// conda names its compiler in NVCC_PREPEND_FLAGS, which also holds for an action that was made elsewhere.
std::string host_compiler_of_environment() {
  Action action;
  OptionSet().apply_to(action);
  return action.helper_program.empty() ? environment_variable("NVCC_CCBIN") : action.helper_program;
}

// nvcc's own complaints are about its options, and have no place in a file.
std::optional<Failure> failure_in(std::string_view log) {
  for (std::string_view line : lines_of(log)) {
    if (!consume_prefix(line, "nvcc fatal")) continue;
    return Failure{ErrorKind::input, fmt::format("nvcc refuses it: {}", trim(line.substr(line.find(':') + 1))),
                   "see `nvcc --help`; with --device-only, the options are nvcc's"};
  }
  return contains(log, kUndefinedFunction) ? std::optional(failure_of_undefined_function()) : std::nullopt;
}

}  // namespace

Description CompileTool::describe(const Action& action) const {
  std::vector<Fact> own{{.subject = "--device-only", .text = "--device-only"}};
  if (const auto cpu = host_cpu_of(action))
    own.push_back({.topic = Fact::Topic::property, .subject = "the host's CPU", .text = "#" + cpu->hex().substr(0, 8)});
  return describe_compile(action, own);
}

Review CompileTool::review(const Action& action, const Roots& roots, const Outcome& outcome) const {
  const Output& output = outcome.output;
  Review review{read_diagnostics(output.log, action, roots, Quoting::preprocessed), outcome.failure};
  if (review.failure) {
    if (auto refusal = review.failure->cause.empty() ? failure_in(output.log) : std::nullopt)
      review.failure = std::move(refusal);
    return review;
  }
  add_what_success_tells(review, action, outcome);
  return review;
}

CompileTool& CompileTools::tool_for(const Action& action) {
  const std::string& named = host_compiler_.empty() ? action.helper_program : host_compiler_;
  const std::lock_guard lock(mutex_);
  if (const auto known = tools_.find(named); known != tools_.end()) return known->second;
  return tools_
      .try_emplace(named, places_, named.empty() ? host_compiler_of_environment() : named, workers_, cache_, warnings_)
      .first->second;
}

}  // namespace gpukern::nvcc
