#include "engine/ptx_budget.h"

#include <fmt/core.h>

#include <utility>

namespace gpukern {

bool needs_cubin_for_budget(const Request& request) {
  return request.target.output != Output::cubin && request.origin.budget != Budget{};
}

Result checked_against_cubin(const Request& request, const std::function<Result(const Request&)>& fetch) {
  // The cubin comes first, because compiling it stores the PTX too.
  Request part = request;
  part.target.output = Output::cubin;
  Result cubin = fetch(part);
  part.target = request.target;
  part.origin.budget = {};
  Result result = fetch(part);
  if (!result.has_image() || cubin.status == Status::hit) return result;

  const std::string why = "its budget is checked on the cubin for " + cubin.target.name();
  if (cubin.status == Status::miss) {
    result.reason = fmt::format("{}, which is not cached", why);
    result.artifact = {};
  } else if (cubin.failure && cubin.image().empty()) {
    const Failure& failure = *cubin.failure;
    result.failure = {
        failure.kind,
        fmt::format("{}, which fails to compile{}{}", why, failure.cause.empty() ? "" : ": ", failure.cause),
        failure.fix.empty() ? "mend the kernel, or remove its budget" : failure.fix};
    result.diagnostics = std::move(cubin.diagnostics);
    result.artifact = {};
  } else if (cubin.failure) {
    result.failure = std::move(cubin.failure);
  } else if (result.status == Status::hit) {
    result.reason = std::move(cubin.reason);
  }
  result.status = cubin.status;
  return result;
}

}  // namespace gpukern
