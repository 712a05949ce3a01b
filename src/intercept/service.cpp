#include "intercept/service.h"

#include <fmt/core.h>
#include <unistd.h>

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

// This avoids stdio, whose buffers belong to the program.
void say(const std::string& line) { std::ignore = ::write(STDERR_FILENO, line.data(), line.size()); }

void warn(const std::string& text) { say(fmt::format("gpukern: warning: {}\n", text)); }

// This reads the one variable by itself, for when another is wrong and so there are no settings.
bool is_compiling_forbidden() {
  Settings settings;
  const std::string value = environment_variable("GPUKERN_NO_COMPILE");
  try {
    if (!value.empty()) settings.set("no-compile", value);
    return settings.no_compile;
  } catch (const Error&) {
    return true;
  }
}

Error variable_is_set(std::string_view name) {
  return {ErrorKind::input, fmt::format("{} is set, which NVRTC reads", name)};
}

// A worker's environment is empty, so it would not heed a variable that changes NVRTC's output.
void refuse_compiler_variables() {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view whole = *entry;
    const std::string_view name = whole.substr(0, whole.find('='));
    if (nvrtc::effect_of_variable(name) == nvrtc::VariableEffect::some) throw variable_is_set(name);
  }
}

void refuse_variables_among(const Dependencies& dependencies) {
  for (const Dependency& dependency : dependencies) {
    const bool is_set = dependency.kind == PathKind::variable && std::getenv(dependency.path.c_str()) != nullptr;
    if (is_set) throw variable_is_set(dependency.path);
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
  refuse_compiler_variables();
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

Service::Service(const std::string& library, const std::string& build_id)
    : build_id_(build_id), journal_(environment_variable(kJournalVariable)) {
  try {
    Settings settings = Settings::from_environment();
    settings.nvrtc = {library};
    settings.detaches_workers = true;
    // A program may ask for the PTX after it has compiled a cubin.
    backend_.emplace(std::move(settings), warn, BackendOptions{.needs_by_products = true});
    recording_ = RecordingWriter::from_environment(backend_->warnings);
  } catch (const Error& error) {
    warn("NVRTC is not cached: " + error.cause_and_fix());
    backend_.reset();
  }
}

Service::Response Service::compile(nvrtc::Call call, const std::vector<std::string>& options) {
  std::string label = file_name_of(call.name);
  if (!backend_) return pass_on(label, "a setting in the environment is wrong");
  if (backend_->settings.no_cache && !recording_) return pass_on(label, "the cache is turned off");
  try {
    call.set_options(options);
    if (call.target) label += " for " + call.target->name();
    call.working_folder = working_folder_of(call);
    refuse_what_differs_in_a_worker(call);
    return through_cache(call, label);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::machine) backend_->warnings.warn("NVRTC is not cached: " + error.cause());
    return pass_on(label, error.cause());
  }
}

Service::Response Service::through_cache(const nvrtc::Call& call, const std::string& label) {
  const auto start = std::chrono::steady_clock::now();
  nvrtc::CallTool& tool = backend_->tools.nvrtc_calls();
  const Toolchain& toolchain = *tool.toolchains().all().at(0);
  if (toolchain.build_id != build_id_) {
    throw Error(ErrorKind::machine, toolchain.path + " is no longer the file that this program loaded");
  }
  if (call.target && !toolchain.supports(call.target->arch)) {
    return pass_on(label, fmt::format("NVRTC {} does not list that architecture", toolchain.version()));
  }
  FileView view = backend_->file_view();
  auto [action, exposure, result] = tool.get(backend_->engine, call, std::nullopt, view);
  if (result.status == Status::miss) return refuse(label, result.reason);
  // Only the real library can say how it fails, and it might succeed where a worker passed one of its limits.
  if (result.failure) return pass_on(label, trim(result.output.log).empty() ? result.failure->cause : "it has errors");
  if (result.uncacheable) return pass_on(label, result.reason);
  refuse_variables_among(*result.dependencies);

  if (recording_) recording_->add(call, exposure, result);
  if (result.status == Status::hit) {
    const Seconds saved = std::chrono::milliseconds(result.compile_ms) - (std::chrono::steady_clock::now() - start);
    report({Event::Kind::hit, label, "", saved.count()});
  } else {
    report({Event::Kind::compiled, label, result.reason});
  }
  return {.outcome = nvrtc::with_own_names(std::move(static_cast<Outcome&>(result)), call, action)};
}

Service::Response Service::pass_on(const std::string& label, const std::string& reason) {
  if (backend_ ? backend_->settings.no_compile : is_compiling_forbidden()) return refuse(label, reason);
  report({Event::Kind::passed_on, label, reason});
  return {};
}

// The refusal goes to standard error too, since not every program shows the log.
Service::Response Service::refuse(const std::string& label, const std::string& reason) {
  if (backend_) backend_->count_refusal();
  report({Event::Kind::refused, label, reason});
  std::string log =
      fmt::format("gpukern: error: {} is not in the cache, and --no-compile forbids compiling it: {}\n", label, reason);
  say(log);
  return {.refusal = std::move(log)};
}

void Service::report(const Event& event) const {
  if (backend_ && backend_->upkeep) backend_->upkeep->write_counts();
  if (!journal_.empty()) append_to_journal(journal_, event);
}

}  // namespace gpukern
