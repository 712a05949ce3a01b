#include "engine/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "cubin/budget.h"
#include "deps/folding.h"
#include "engine/candidates.h"
#include "engine/compiler_log.h"
#include "engine/failure_advice.h"
#include "engine/history.h"
#include "engine/ptx_budget.h"
#include "engine/publish.h"
#include "engine/remote_cache.h"
#include "spec/assembler_options.h"
#include "store/upkeep.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

// Errs towards yes. A macro may paste __has_include or __DATE__ together, or be defined as it by an option.
bool may_need_observing(const Request& request) {
  const std::string text = replace_all(request.source, "\\\n", "") + join(request.options, " ");
  const auto is_mentioned = [&](const char* sign) { return contains(text, sign); };
  return !request.forced_includes.empty() || !request.name_expressions.empty() ||
         std::ranges::any_of(std::array{"include", "import", "embed", "##", "%:", "__DATE", "__TIME"}, is_mentioned);
}

const Toolchain* toolchain_of(const Request& request, Compiler& compiler) {
  if (!request.compiler) return compiler.toolchain_for(request.target.arch, request.newest_compiler);
  for (const Toolchain* toolchain : compiler.toolchains()) {
    if (toolchain->installation.identity == *request.compiler) return toolchain;
  }
  throw no_nvrtc();
}

// Empty if a later hit would be as good as this compile.
std::string why_not_cached(const Request& request, const Toolchain& toolchain, const Compilation& compilation) {
  if (request.uses_own_files) return "an option may make NVRTC read or write files of its own";
  if (!toolchain.capabilities.observable && may_need_observing(request)) {
    return fmt::format("the files that NVRTC {} reads cannot be observed", toolchain.version());
  }
  return compilation.unrepeatable;
}

// Plain NVRTC would leave a header out, and nvcc would not. Neither answer could be trusted.
void refuse_confusion(Result& result) {
  const auto headers = find_confusion(*result.dependencies, result.roots);
  if (!headers) return;
  result.status = Status::failed;
  result.failure = Failure{ErrorKind::input,
                           fmt::format(R"(the headers {} and {} cannot be told apart, as NVRTC folds ".." as text)",
                                       display_path(headers->first), display_path(headers->second)),
                           "reach one of them through an -I folder of its own, with no link in its path"};
}

}  // namespace

Result Engine::look_up(const Request& request, Snapshot& snapshot) {
  if (needs_cubin_for_budget(request))
    return checked_against_cubin(request, [&](const Request& part) { return look_up(part, snapshot); });
  return finished(request, find(task_for(request), snapshot));
}

Result Engine::get(const Request& request) {
  Snapshot fresh = snapshot();
  return get(request, fresh);
}

Result Engine::get(const Request& request, Snapshot& snapshot) {
  if (needs_cubin_for_budget(request))
    return checked_against_cubin(request, [&](const Request& part) { return get(part, snapshot); });
  const Task task = task_for(request);
  Result result = find(task, snapshot);
  if (result.status == Status::hit || settings_.no_compile) return finished(request, std::move(result));
  if (task.toolchain == nullptr) throw cannot_build(request.target.arch, compiler_);
  refuse_if_read_only(result);

  Lock lock;
  if (settings_.may_write()) {
    tolerating_broken_cache([&] { lock = cache_.storage().lock(task.keys.ptx, settings_.limits.time); });
    // Whoever held the lock may have compiled it.
    if (Result again = find_in(cache_, task, snapshot); again.status == Status::hit) {
      if (remote_ != nullptr && settings_.must_store) remote_->push(again);
      return finished(request, std::move(again));
    }
  }
  compile(task, result);
  return finished(request, std::move(result));
}

Task Engine::task_for(const Request& request) {
  const Toolchain* const toolchain = toolchain_of(request, compiler_);
  if (toolchain == nullptr) return {request, Keys::of(request), nullptr, Roots(request, {}, Roots::Naming::hidden)};
  const bool can_hide = toolchain->capabilities.observable && !request.embeds_paths;
  return {
      request, Keys::of(request), toolchain,
      Roots(request, toolchain->installation.default_includes, can_hide ? Roots::Naming::hidden : Roots::Naming::real)};
}

Result Engine::find(const Task& task, Snapshot& snapshot) {
  Result result = find_in(cache_, task, snapshot);
  if (result.status == Status::hit) {
    // Only for `warm`, since other hits must not wait for a network.
    if (remote_ != nullptr && settings_.must_store) remote_->push(result);
    return result;
  }
  if (remote_ != nullptr) {
    Result pulled = find_in(remote_->cache(), task, snapshot);
    // A race between pushers may have left the candidate out of the entry.
    if (pulled.status != Status::hit && !pulled.reason.empty())
      pulled = find_in(remote_->cache_with_logs(), task, snapshot);
    if (pulled.status == Status::hit) {
      remote_->note_pulled(pulled);
      if (upkeep_ != nullptr) upkeep_->count({.remote_hits = 1});
      if (settings_.may_write()) store(pulled);
      return pulled;
    }
    if (result.reason.empty() && !pulled.reason.empty()) result.reason = "on the remote, " + pulled.reason;
  }
  if (result.reason.empty()) {
    result.reason =
        settings_.no_cache ? "the cache is turned off" : explain_new_request(cache_, task.request, task.keys);
  }
  return result;
}

// A miss has no reason yet if `source` has no entry at all.
Result Engine::find_in(const Cache& source, const Task& task, Snapshot& snapshot) {
  const Request& request = task.request;
  Result result{.name = request.origin.name,
                .params = request.origin.params,
                .target = request.target,
                .key = task.keys.for_output(request.target.output),
                .ptx_key = task.keys.ptx,
                .compiler_version = task.toolchain != nullptr ? task.toolchain->version() : "",
                .roots = task.roots,
                .sources = request.origin.paths()};
  const auto entry = source.read_entry(result.key);
  if (!entry) return result;

  Selection selection = select_candidate(*entry, task, source, snapshot, vetting_);
  result.reason = std::move(selection.reason);
  result.dependencies = std::move(selection.dependencies);
  if (selection.candidate == nullptr) return result;
  const bool needs_ptx = settings_.cubins_with_ptx && request.target.output == Output::cubin;
  if (needs_ptx) {
    selection.artifact.ptx = ptx_beside(*selection.candidate, task.keys.ptx, source);
    if (selection.artifact.ptx.empty()) {
      result.reason = "its PTX was removed or damaged";
      return result;
    }
  }
  if (upkeep_ != nullptr && &source == &cache_) {
    upkeep_->note_use(result.key, selection.candidate->dependencies);
    if (needs_ptx) upkeep_->note_use(result.ptx_key, selection.candidate->dependencies);
  }

  result.status = Status::hit;
  result.compiler = selection.candidate->compiler;
  result.default_includes = selection.candidate->default_includes;
  result.compiler_version = selection.candidate->compiler_version;
  result.compile_ms = selection.candidate->compile_ms;
  result.artifact = std::move(selection.artifact);
  if (!is_marked(*result.dependencies) && task.toolchain != nullptr) mark_as_vetted(result, &source == &cache_);
  if (request.target.output == Output::cubin && !needs_ptx) result.artifact.ptx = std::string();
  return result;
}

void Engine::compile(const Task& task, Result& result) {
  const auto start = std::chrono::steady_clock::now();
  Compilation compilation = compiler_.compile(task.request, task.roots, *task.toolchain);
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  const std::string why_not = why_not_cached(task.request, *task.toolchain, compilation);

  result.status = compilation.failure ? Status::failed : Status::compiled;
  result.failure = std::move(compilation.failure);
  result.compiler = task.toolchain->installation.identity;
  result.default_includes = digest_of_default_includes(task.roots);
  result.compile_ms = static_cast<std::uint32_t>(elapsed.count());
  result.artifact = std::move(compilation.artifact);
  result.dependencies = std::make_shared<const Dependencies>(marked(std::move(compilation.dependencies)));
  std::string& log = result.artifact.compiler_log;
  if (!task.request.verbatim) log = with_short_quotations(log);
  if (result.failure) {
    explain_failure(*result.failure, log + result.artifact.assembler_log, task.request, task.roots);
    return;
  }

  result.is_uncacheable = !why_not.empty();
  if (result.is_uncacheable) {
    result.reason = "it cannot be cached: " + why_not;
    if (settings_.may_write())
      advise(task.request, fmt::format("{} is compiled but not cached: {}", result.name, why_not));
  } else if (settings_.may_write()) {
    remember_request(cache_, task.request, task.keys);
    store(result);
    if (remote_ != nullptr) remote_->push(result);
  }
  if (result.target.output == Output::cubin && !settings_.cubins_with_ptx) result.artifact.ptx = std::string();
}

void Engine::adopt(const Result& result) {
  if (result.is_uncacheable) {
    warnings_.warn(fmt::format("{} is not stored, as compiling it again might give other code", result.name));
  } else if (!settings_.no_cache) {
    refuse_if_read_only(result);
    Lock lock;
    // An image that came without PTX does not know that key.
    const Digest& name = result.artifact.ptx.empty() ? result.key : result.key_for(Output::ptx);
    tolerating_broken_cache([&] { lock = cache_.storage().lock(name, settings_.limits.time); });
    store(result);
    if (remote_ != nullptr) remote_->push(result);
  }
}

void Engine::note_use(const Result& result) {
  if (upkeep_ == nullptr) return;
  const Digest dependencies = Digest::of(encode(*result.dependencies));
  upkeep_->note_use(result.key, dependencies);
  if (!result.artifact.ptx.empty()) upkeep_->note_use(result.key_for(Output::ptx), dependencies);
}

void Engine::store(const Result& result) {
  note_use(result);
  tolerating_broken_cache([&] { publish(result, cache_); });
  // A warm that is still looking up has not pinned all its hits, and keeps the limit when it ends.
  if (!settings_.must_store || result.status != Status::hit) keep_size_limit();
}

// With the mark, a result of the first release need not be vetted again.
void Engine::mark_as_vetted(Result& result, bool is_local) {
  result.dependencies = std::make_shared<const Dependencies>(marked(*result.dependencies));
  if (!is_local || !settings_.may_write()) return;
  note_use(result);
  try {
    publish(result, cache_);
  } catch (const Error&) {
    return;  // It is no less a hit in a cache that this user can only read.
  }
}

void Engine::keep_size_limit() {
  bool fits = true;
  if (upkeep_ != nullptr) tolerating_broken_cache([&] { fits = upkeep_->keep_limit(); });
  if (fits || !settings_.must_store) return;
  throw Error(ErrorKind::machine,
              fmt::format("the results do not fit in the cache's size limit of {}", format_bytes(settings_.max_bytes)),
              "raise --max-size or GPUKERN_MAX_SIZE");
}

void Engine::confirm_stored() {
  if (!settings_.must_store) return;
  // A cache that this user can only read holds its hits all the same.
  if (upkeep_ != nullptr && upkeep_->may_trim()) keep_size_limit();
  if (upkeep_ != nullptr) upkeep_->refuse_crowded_entries();
  if (remote_ != nullptr) remote_->confirm_pushed();
}

void Engine::refuse_if_read_only(const Result& result) const {
  if (!settings_.must_store || !settings_.read_only) return;
  throw Error(ErrorKind::machine, fmt::format("{} cannot be stored, as the cache is read-only", result.label()),
              "leave out --read-only and GPUKERN_READ_ONLY");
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

// An unmodified program did not ask for advice on its calls.
void Engine::advise(const Request& request, const std::string& text) {
  if (!request.verbatim) warnings_.warn(text);
}

// What holds for a hit and a compile alike.
Result Engine::finished(const Request& request, Result result) {
  const Artifact& artifact = result.artifact;
  std::string log = artifact.compiler_log + artifact.assembler_log;
  std::erase(log, '\0');  // A verbatim request's may have one.
  result.diagnostics = read_diagnostics(log, request, result.roots);
  if (upkeep_ != nullptr && result.status == Status::hit) {
    upkeep_->count({.hits = 1, .saved_ms = result.compile_ms});
  } else if (upkeep_ != nullptr && (result.status != Status::miss || (settings_.no_compile && !request.verbatim))) {
    // A call is looked up as several requests, so whoever refuses it counts that.
    upkeep_->count({.misses = 1});
  }
  if (result.status != Status::miss && !request.verbatim) refuse_confusion(result);
  if (!result.has_image()) return result;

  if (artifact.kernels.empty() && request.target.output != Output::lto_ir) {
    advise(request, fmt::format("{} has no kernels; if they are templates, instantiate them with --name", result.name));
  }
  if (!artifact.ptx.empty()) result.assembler_options = assembler_options_among(request.options);
  if (const auto breaches = budget_breaches(artifact.kernels, request.origin.budget); !breaches.empty()) {
    result.status = Status::failed;
    result.failure = Failure{ErrorKind::kernel, join(breaches, "; "), "slim the kernel, or raise its budget"};
  }
  return result;
}

}  // namespace gpukern
