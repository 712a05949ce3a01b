#include "tools/nvrtc/calls/call_tool.h"

#include "base/strings.h"
#include "tools/cuda/diagnostics.h"
#include "tools/cuda/options/assembler_options.h"
#include "tools/nvrtc/folding.h"

namespace gpukern::nvrtc {
namespace {

CallResult attempt_at(const Call& call, Exposure exposure, const std::optional<Digest>& toolchain) {
  CallResult attempt{action_for(call, exposure), exposure};
  attempt.action.toolchain = toolchain;
  return attempt;
}

// What is stored may be exact in another place, and not in this one.
void check_place(ActionResult& result) {
  if (!result.has_image() || result.uncacheable) return;
  const Folding folding(*result.dependencies, result.roots);
  if (const auto path = folding.find_misleading_path()) {
    result.uncacheable = {"NVRTC may take " + *path + R"( for another header, as it folds ".." as text)"};
  } else if (folding.find_confusion()) {
    result.uncacheable = {kDependsOnPaths, Uncacheable::Kind::hidden_paths};
  }
  if (result.uncacheable) result.reason = "it cannot be cached: " + result.uncacheable->reason;
}

bool needs_more_exposure(const Outcome& result) {
  return result.uncacheable && result.uncacheable->kind == Uncacheable::Kind::hidden_paths;
}

}  // namespace

// Only what is exact is ever stored, so a hit at any exposure will do.
CallResult CallTool::look_up(Engine& engine, const Call& call, const std::optional<Digest>& toolchain,
                             FileView& files) {
  std::optional<CallResult> nearest;
  for (const Exposure exposure : exposures_of(call)) {
    CallResult found = attempt_at(call, exposure, toolchain);
    found.result = engine.look_up(*this, found.action, files);
    check_place(found.result);
    if (found.result.uncacheable) found.result.status = Status::miss;
    if (found.result.status != Status::miss) return found;
    if (!nearest || (found.result.dependencies && !nearest->result.dependencies)) nearest = std::move(found);
  }
  nearest->result.reason = with_own_names(std::move(nearest->result.reason), call, nearest->action);
  return std::move(*nearest);
}

CallResult CallTool::get(Engine& engine, const Call& call, const std::optional<Digest>& toolchain, FileView& files) {
  CallResult found = look_up(engine, call, toolchain, files);
  if (found.result.status != Status::miss || !engine.policy().may_run) return found;

  std::string reason = std::move(found.result.reason);
  for (const Exposure exposure : exposures_of(call)) {
    found = attempt_at(call, exposure, toolchain);
    found.result = engine.get(*this, found.action, files);
    check_place(found.result);
    if (!needs_more_exposure(found.result)) break;
    if (!contains(reason, kDependsOnPaths)) reason.append("; ").append(kDependsOnPaths);
  }
  if (found.result.status != Status::hit && !found.result.uncacheable) found.result.reason = std::move(reason);
  return found;
}

Outcome CallTool::run(const Action& action, const Roots& roots, const Toolchain& toolchain) {
  Outcome outcome = compiler_.compile(action, roots, toolchain);
  if (action.target.output != OutputKind::lto_ir || !needs_more_exposure(outcome)) return outcome;
  // Most asserts are in functions that nothing calls. The program's PTX shows whether any of their paths are left.
  const Outcome ptx = compiler_.compile(with_ptx_for_lto_ir(action), roots, toolchain);
  if (!ptx.failure && !ptx.uncacheable) outcome.uncacheable.reset();
  return outcome;
}

Review CallTool::review(const Action& action, const Roots& roots, const Outcome& outcome) const {
  std::string log = outcome.output.log;
  std::erase(log, '\0');  // The log is stored as NVRTC gave it, which may be with a NUL.
  Review review{read_diagnostics(log, action, roots), outcome.failure};
  if (outcome.find_output(OutputKind::ptx) != nullptr)
    review.assembler_options = assembler_options_among(action.options);
  return review;
}

std::string CallTool::vet(const Action& action, const Roots& roots, const Toolchain* toolchain, int /*release*/,
                          Outcome& outcome) {
  return vetting_.doubt_about(action, roots, toolchain, outcome);
}

}  // namespace gpukern::nvrtc
