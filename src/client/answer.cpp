#include "client/answer.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "client/bundle_answer.h"

namespace gpukern {
namespace {

Error none_is_built(const Query& query, const Platform& platform) {
  return {ErrorKind::machine,
          fmt::format("{} is built for nothing that runs on this GPU's architecture, sm_{}",
                      variant_label(query.name(), query.values()), platform.arch.name()),
          "see the arch and where fields of its manifest"};
}

Error cannot_compile(Compiler& compiler, const Platform& platform, const Result& miss) {
  const Toolchain* const too_new = compiler.toolchain_for(miss.target.arch, kAnyRelease);
  const Error why = too_new == nullptr ? cannot_build(miss.target.arch, compiler)
                                       : Error(ErrorKind::machine,
                                               fmt::format("this driver, for CUDA {}, is too old for NVRTC {}",
                                                           release_name(platform.driver_release), too_new->version()),
                                               "update the driver, or install an NVRTC no newer than it");
  return {
      ErrorKind::machine,
      fmt::format("{} is not in the cache ({}), and cannot be compiled: {}", miss.label(), miss.reason, why.cause()),
      why.fix()};
}

Digest identity_of(const Request& request) {
  const auto& [registers, spill_bytes, shared_bytes, stack_bytes] = request.origin.budget;
  return digest_of_fields(Keys::of(request).for_output(request.target.output), request.source_folder,
                          request.include_folders, request.forced_includes, request.origin.name, request.origin.params,
                          registers, spill_bytes, shared_bytes, stack_bytes);
}

// Whether the manifest asks for the same in both, whatever `per_arch` and its expressions say of their architectures.
bool is_same_variant(const Request& one, Request other) {
  other.target = one.target;
  return identity_of(one) == identity_of(other);
}

// A kernel that is limited to 90a is built for that wherever 90 is asked for, as it is by the tool.
Target within_limit(const Query& query, Target target) {
  const std::optional<ArchList>& limit = query.declared().arch;
  if (!limit || target.arch.suffix != 0 || covers(*limit, target.arch)) return target;
  for (const char suffix : {'a', 'f'}) {
    if (covers(*limit, {target.arch.number, suffix})) return {{target.arch.number, suffix}, target.output};
  }
  return target;
}

// Goes through the targets that would run until `visit` says that it is done. The GPU's plain cubin comes first, as
// that is what `warm` makes, and then the best. A manifest need not make sense for architectures that nobody asked for,
// so a mistake there counts only if nothing else is built.
void for_each_runnable(const Query& query, const Platform& platform, const std::function<bool(Request)>& visit) {
  std::vector<Target> targets = platform.runnable_targets();
  std::ranges::stable_partition(targets, [&](Target target) { return target == Target{platform.arch, Output::cubin}; });
  std::optional<Error> mistake;
  bool is_any_built = false;
  for (const Target target : targets) {
    std::optional<Request> request;
    try {
      request = query.request_if_built(target);
    } catch (const Error& error) {
      if (target.arch.number == platform.arch.number && !is_any_built) throw;
      if (!mistake) mistake = error;
    }
    // One that became specific to an earlier architecture does not run here.
    if (!request || !platform.can_run(request->target)) continue;
    is_any_built = true;
    request->newest_compiler = platform.newest_compiler_for(target.output);
    if (visit(std::move(*request))) return;
  }
  if (!is_any_built) throw mistake.value_or(none_is_built(query, platform));
}

// With no compiler, an empty cache would give nothing, so the same variant for another architecture is better than
// that.
std::optional<Result> cached_substitute(Backend& backend, const std::vector<Request>& requests, Snapshot& snapshot) {
  const Request& wanted = requests.front();
  for (const Request& other : std::span(requests).subspan(1)) {
    if (!is_same_variant(wanted, other)) continue;
    Result result = backend.engine.look_up(other, snapshot);
    if (!result.has_image()) continue;
    backend.warnings.warn(fmt::format("{} is loaded, as no NVRTC here can compile it for {}; warm that architecture",
                                      result.label(), wanted.target.name()));
    return result;
  }
  return std::nullopt;
}

// The target follows from the manifest, the GPU and the compilers, and not from what the cache happens to hold.
Result best_result(Backend& backend, const Query& query, const Platform& platform) {
  Snapshot snapshot = backend.engine.snapshot();
  std::optional<Result> found;
  std::optional<Result> miss;
  std::vector<Request> unbuildable;
  for_each_runnable(query, platform, [&](Request request) {
    if (backend.compiler.toolchain_for(request.target.arch, request.newest_compiler) != nullptr) {
      found = backend.engine.get(request, snapshot);
      return true;
    }
    // A machine with a better compiler may have warmed the first choice.
    if (!miss) {
      Result result = backend.engine.look_up(request, snapshot);
      (result.status == Status::miss ? miss : found) = std::move(result);
    }
    unbuildable.push_back(std::move(request));
    return found.has_value();
  });
  if (!found) found = cached_substitute(backend, unbuildable, snapshot);
  if (found) return std::move(*found);
  if (backend.settings.no_compile) return std::move(miss).value();
  throw cannot_compile(backend.compiler, platform, miss.value());
}

}  // namespace

PendingAnswer answer(Backend& backend, const Query& query, Target target) {
  if (query.bundle() != nullptr) return answer_from_bundle(query, target);
  Request request = query.request(within_limit(query, target));
  const Digest identity = identity_of(request);
  return {identity, [&backend, asked = std::move(request)] { return backend.engine.get(asked); }};
}

PendingAnswer answer(Backend& backend, const Query& query, const Platform& platform) {
  if (query.bundle() != nullptr) return answer_from_bundle(query, platform);
  Digest identity;
  for_each_runnable(query, platform, [&](const Request& best) {
    identity = identity_of(best);
    return true;
  });
  return {identity, [&backend, &query, platform] { return best_result(backend, query, platform); }};
}

}  // namespace gpukern
