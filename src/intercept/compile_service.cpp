#include "intercept/compile_service.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>

#include "base/files.h"
#include "base/paths.h"
#include "base/source_text.h"
#include "base/strings.h"
#include "tools/nvrtc/calls/call_tool.h"
#include "tools/nvrtc/calls/variables.h"

namespace gpukern {
namespace {

void refuse_variables_among(const Dependencies& dependencies) {
  for (const Dependency& dependency : dependencies) {
    const bool is_set = dependency.kind == PathKind::variable && std::getenv(dependency.path.c_str()) != nullptr;
    if (is_set) throw Error(ErrorKind::input, dependency.path + " is set, which NVRTC reads");
  }
}

// Where NVRTC writes the working folder into its output, it prefers $PWD, which may lead there through a link.
std::string working_folder_of(const nvrtc::Call& call) {
  std::string named = environment_variable("PWD");
  std::error_code is_missing;
  const bool is_written = call.is_debug() || call.gives_lto_ir();
  if (is_written && named.starts_with('/') && std::filesystem::equivalent(named, ".", is_missing)) return named;
  return absolute_path(".");
}

void refuse_what_differs_in_a_worker(const nvrtc::Call& call) {
  refuse_variables(
      "NVRTC", [](std::string_view name) { return nvrtc::effect_of_variable(name) == nvrtc::VariableEffect::some; });
  TextTotal total;
  total.add(call.source.size(), "its source");
  for (const InputFile& header : call.headers) total.add(header.content.size(), header.name);
  for (const std::string& option : call.options) total.add(option.size(), "an option");
  for (const std::string& name : call.name_expressions) total.add(name.size(), "a name expression");
  if (call.is_debug() && (!call.paths_in_options().empty() || path_exists(call.name) ||
                          std::ranges::any_of(call.headers, path_exists, &InputFile::name))) {
    throw Error(ErrorKind::input, "debug information holds the times of files on disk");
  }
}

}  // namespace

Service::Response CompileService::compile(nvrtc::Call call, const std::vector<std::string>& options) {
  std::string label = file_name_of(call.name);
  try {
    Backend& backend = usable_backend();
    call.set_options(options);
    if (call.target) label += " for " + call.target->name();
    call.working_folder = working_folder_of(call);
    refuse_what_differs_in_a_worker(call);
    return through_cache(backend, call, label);
  } catch (const Error& error) {
    return pass_on(label, error);
  }
}

Service::Response CompileService::through_cache(Backend& backend, const nvrtc::Call& call, const std::string& label) {
  const auto start = std::chrono::steady_clock::now();
  nvrtc::CallTool& tool = backend.tools.nvrtc_calls();
  const Toolchain& toolchain = *tool.toolchains().all().at(0);
  if (toolchain.build_id != build_id_) {
    throw Error(ErrorKind::machine, toolchain.path + " is no longer the file that this program loaded");
  }
  if (call.target && !toolchain.supports(call.target->arch)) {
    return pass_on(label, fmt::format("NVRTC {} does not list that architecture", toolchain.version()));
  }
  FileView view = backend.file_view();
  auto [action, exposure, result] = tool.get(backend.engine, call, std::nullopt, view);
  if (result.status == Status::miss) return refuse(label, result.reason);
  // Only the real library can say how it fails, and it might succeed where a worker passed one of its limits.
  if (result.failure) return pass_on(label, trim(result.output.log).empty() ? result.failure->cause : "it has errors");
  if (result.uncacheable) return pass_on(label, result.reason);
  refuse_variables_among(*result.dependencies);

  const std::optional<Digest> record = recording_ ? recording_->add(call, exposure, result) : std::nullopt;
  report(label, result, start);
  Outcome outcome = nvrtc::with_own_names(std::move(static_cast<Outcome&>(result)), call, action);
  if (record) images_.add(outcome, *record);
  return {.outcome = std::move(outcome)};
}

}  // namespace gpukern
