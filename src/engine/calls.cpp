#include "engine/calls.h"

#include "deps/folding.h"

namespace gpukern {
namespace {

CallResult attempt(const Call& call, Exposure exposure, const std::optional<Digest>& compiler) {
  CallResult attempt{.request = request_for(call, exposure), .exposure = exposure};
  attempt.request.compiler = compiler;
  return attempt;
}

// What is stored may be exact in another place, and not in this one.
void check_place(Result& result) {
  if (!result.has_image() || result.is_uncacheable) return;
  const auto path = find_misleading_path(*result.dependencies, result.roots);
  if (!path && !find_confusion(*result.dependencies, result.roots)) return;
  result.is_uncacheable = true;
  result.reason = "it cannot be cached: ";
  result.reason += path ? "NVRTC may take " + *path + R"( for another header, as it folds ".." as text)"
                        : std::string(kShowsHiddenNames);
}

}  // namespace

// Only what is exact is ever stored, so a hit at any exposure will do.
CallResult look_up_call(Engine& engine, const Call& call, const std::optional<Digest>& compiler, Snapshot& snapshot) {
  std::optional<CallResult> nearest;
  for (const Exposure exposure : exposures_of(call)) {
    CallResult found = attempt(call, exposure, compiler);
    found.result = engine.look_up(found.request, snapshot);
    check_place(found.result);
    if (found.result.is_uncacheable) found.result.status = Status::miss;
    if (found.result.status != Status::miss) return found;
    if (!nearest || (found.result.dependencies && !nearest->result.dependencies)) nearest = std::move(found);
  }
  nearest->result.reason = with_own_names(std::move(nearest->result.reason), call, nearest->request);
  return std::move(*nearest);
}

CallResult get_call(Engine& engine, const Call& call, const std::optional<Digest>& compiler, Snapshot& snapshot) {
  CallResult found = look_up_call(engine, call, compiler, snapshot);
  if (found.result.status != Status::miss || engine.settings().no_compile) return found;

  std::string reason = std::move(found.result.reason);
  for (const Exposure exposure : exposures_of(call)) {
    found = attempt(call, exposure, compiler);
    found.result = engine.get(found.request, snapshot);
    check_place(found.result);
    if (!found.result.is_uncacheable || !found.result.reason.ends_with(kShowsHiddenNames)) break;
    if (!reason.ends_with(kShowsHiddenNames)) reason.append("; ").append(kShowsHiddenNames);
  }
  if (found.result.status != Status::hit && !found.result.is_uncacheable) found.result.reason = std::move(reason);
  return found;
}

}  // namespace gpukern
