#include "engine/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "cubin/budget.h"
#include "engine/candidates.h"
#include "engine/history.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// Errs towards yes. A macro may paste __has_include together, or be defined as it by an option.
bool may_include_files(const Request& request) {
  const std::string text = replace_all(request.source, "\\\n", "") + join(request.options, " ");
  const auto is_mentioned = [&](const char* sign) { return contains(text, sign); };
  return !request.forced_includes.empty() ||
         std::ranges::any_of(std::array{"include", "import", "embed", "##", "%:"}, is_mentioned);
}

// Empty if a later hit would be as good as this compile.
std::string why_not_cached(const Request& request, const Toolchain& toolchain, const Compilation& compilation) {
  if (request.uses_own_files) return "an option makes NVRTC read or write files of its own";
  if (!toolchain.capabilities.observable && may_include_files(request)) {
    return fmt::format("the files that NVRTC {} reads cannot be observed", toolchain.version());
  }
  return compilation.unrepeatable;
}

}  // namespace

Result Engine::look_up(const Request& request, Snapshot& snapshot) {
  return finished(request, find(task_for(request), snapshot));
}

Result Engine::get(const Request& request) {
  Snapshot fresh = snapshot();
  return get(request, fresh);
}

Result Engine::get(const Request& request, Snapshot& snapshot) {
  const Task task = task_for(request);
  Result result = find(task, snapshot);
  if (result.status == Status::hit || settings_.no_compile) return finished(request, std::move(result));
  if (task.toolchain == nullptr) throw cannot_build(request.target.arch, compiler_);
  if (settings_.must_store && settings_.read_only) {
    throw Error(ErrorKind::machine, fmt::format("{} is not in the cache, which is read-only", result.label()),
                "leave out --read-only and GPUKERN_READ_ONLY");
  }

  Descriptor lock;
  if (settings_.may_write()) {
    tolerating_broken_cache([&] { lock = cache_.storage().lock(task.keys.ptx, settings_.limits.time); });
    // Whoever held the lock may have compiled it.
    if (Result again = find(task, snapshot); again.status == Status::hit) return finished(request, std::move(again));
  }
  compile(task, result);
  return finished(request, std::move(result));
}

Engine::Task Engine::task_for(const Request& request) {
  const Toolchain* const toolchain = compiler_.toolchain_for(request.target.arch);
  if (toolchain == nullptr) return {request, Keys::of(request), nullptr, Roots(request, {}, Roots::Naming::hidden)};
  const bool can_hide = toolchain->capabilities.observable && !request.embeds_paths;
  return {
      request, Keys::of(request), toolchain,
      Roots(request, toolchain->installation.default_includes, can_hide ? Roots::Naming::hidden : Roots::Naming::real)};
}

Result Engine::find(const Task& task, Snapshot& snapshot) {
  const Request& request = task.request;
  Result result{.name = request.origin.name,
                .params = request.origin.params,
                .target = request.target,
                .key = task.keys.for_output(request.target.output),
                .compiler_version = task.toolchain != nullptr ? task.toolchain->version() : "",
                .roots = task.roots};
  const auto entry = cache_.read_entry(result.key);
  if (!entry) {
    result.reason = settings_.no_cache ? "the cache is turned off" : explain_new_request(cache_, request, task.keys);
    return result;
  }

  Selection selection = select_candidate(*entry, task.toolchain, task.roots, cache_, snapshot);
  result.reason = std::move(selection.reason);
  result.dependencies = std::move(selection.dependencies);
  if (selection.candidate == nullptr) return result;
  // Warming a cubin promises its PTX too.
  if (settings_.must_store && request.target.output == Output::cubin && !has_ptx(task, snapshot)) {
    result.reason = "its PTX was removed or damaged";
    return result;
  }

  result.status = Status::hit;
  result.compiler_version = selection.candidate->compiler_version;
  result.compile_ms = selection.candidate->compile_ms;
  result.artifact = std::move(selection.artifact);
  return result;
}

bool Engine::has_ptx(const Task& task, Snapshot& snapshot) {
  const auto entry = cache_.read_entry(task.keys.ptx);
  return entry && select_candidate(*entry, task.toolchain, task.roots, cache_, snapshot).candidate != nullptr;
}

void Engine::compile(const Task& task, Result& result) {
  const auto start = std::chrono::steady_clock::now();
  Compilation compilation = compiler_.compile(task.request, task.roots, *task.toolchain);
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  result.compile_ms = static_cast<std::uint32_t>(elapsed.count());

  if (!compilation.failure && settings_.may_write()) {
    if (const std::string why = why_not_cached(task.request, *task.toolchain, compilation); !why.empty()) {
      warnings_.warn(fmt::format("{} is compiled but not cached: {}", result.name, why));
      result.reason = "it cannot be cached: " + why;
      result.is_uncacheable = true;
    } else {
      tolerating_broken_cache([&] { publish(task, compilation, result.compile_ms); });
    }
  }
  result.status = compilation.failure ? Status::failed : Status::compiled;
  result.failure = std::move(compilation.failure);
  if (result.failure) blame_host_code(*result.failure, compilation.artifact.compiler_log, task.request);
  result.artifact = result.failure ? std::move(compilation.artifact) : compilation.artifact.only(result.target.output);
  result.dependencies = std::make_shared<const Dependencies>(std::move(compilation.dependencies));
}

// Blobs first, so that no reader finds an entry whose result is still to come.
void Engine::publish(const Task& task, const Compilation& compilation, std::uint32_t compile_ms) {
  Candidate candidate{.compiler = task.toolchain->installation.identity,
                      .default_includes = digest_of_default_includes(task.roots),
                      .compiler_version = task.toolchain->version(),
                      .dependencies = cache_.write_blob(compilation.dependencies),
                      .compile_ms = compile_ms};
  for (const Output output : {Output::ptx, Output::cubin}) {
    if (compilation.artifact.image(output).empty()) continue;
    candidate.artifact = cache_.write_blob(compilation.artifact.only(output));
    add_candidate(task, output, candidate);
  }
  remember_request(cache_, task.request, task.keys);
}

void Engine::add_candidate(const Task& task, Output output, const Candidate& candidate) {
  const Digest& key = task.keys.for_output(output);
  Entry entry = cache_.read_entry(key).value_or(Entry{});
  entry.name = task.request.origin.name;
  entry.params = task.request.origin.params;
  entry.target = {task.request.target.arch, output};
  entry.add(candidate);
  cache_.write_entry(key, entry);
}

void Engine::tolerating_broken_cache(const std::function<void()>& write) {
  try {
    write();
  } catch (const Error& error) {
    constexpr const char* fix = "name a writable folder with --cache-dir or GPUKERN_CACHE_DIR";
    if (settings_.must_store) throw Error(ErrorKind::machine, "the cache cannot be written: " + error.cause(), fix);
    warnings_.warn_about("broken cache", fmt::format("results are not being cached: {}; {}", error.cause(), fix));
  }
}

// What holds for a hit and a compile alike.
Result Engine::finished(const Request& request, Result result) {
  const Artifact& artifact = result.artifact;
  result.diagnostics = read_diagnostics(artifact.compiler_log + artifact.assembler_log, request, result.roots);
  if (!result.has_image()) return result;

  if (artifact.kernels.empty()) {
    warnings_.warn(fmt::format("{} has no kernels; if they are templates, instantiate them with --name", result.name));
  }
  if (request.origin.budget == Budget{}) return result;
  if (request.target.output == Output::ptx) {
    warnings_.warn(
        fmt::format("the budget of {} is not checked for PTX; ask for a cubin, as with --arch sm_80", result.name));
  } else if (const auto breaches = budget_breaches(artifact.kernels, request.origin.budget); !breaches.empty()) {
    result.status = Status::failed;
    result.failure = Failure{ErrorKind::kernel, join(breaches, "; "), "slim the kernel, or raise its budget"};
  }
  return result;
}

}  // namespace gpukern
