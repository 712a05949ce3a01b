#include "engine/candidates.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/strings.h"

namespace gpukern {
namespace {

std::string describe_changes(const std::vector<Change>& changes) {
  std::vector<std::string> phrases;
  phrases.reserve(changes.size());
  for (const Change& change : changes) phrases.push_back(change.describe());
  return join_some(phrases, 2, "; ");
}

// With no NVRTC installed, any that the driver can follow will do.
bool is_of_a_usable_compiler(const Candidate& candidate, const Task& task, const Digest& default_includes) {
  if (task.toolchain == nullptr) return release_number(candidate.compiler_version) <= task.request.newest_compiler;
  return candidate.compiler == task.toolchain->installation.identity && candidate.default_includes == default_includes;
}

std::string describe_other_compiler(const Candidate& candidate, const Toolchain* toolchain) {
  if (toolchain == nullptr)
    return fmt::format("the driver is too old for what NVRTC {} built", candidate.compiler_version);
  if (candidate.compiler == toolchain->installation.identity) {
    return fmt::format("the include folders of NVRTC {} changed", toolchain->version());
  }
  const bool same_version = candidate.compiler_version == toolchain->version();
  return fmt::format("the compiler changed from NVRTC {} to {}NVRTC {}", candidate.compiler_version,
                     same_version ? "another build of " : "", toolchain->version());
}

// Corrects a result of the first release. Returns why it cannot be trusted, or nothing.
std::string vet(const Candidate& candidate, const Dependencies& dependencies, Artifact& artifact, const Task& task,
                const Cache& cache, Vetting& vetting) {
  if (task.request.target.output == Output::cubin) artifact.ptx = ptx_beside(candidate, task.keys.ptx, cache);
  return vetting.doubt_about({task.request, task.roots, task.toolchain, dependencies, candidate.compiler_version},
                             artifact);
}

}  // namespace

Selection select_candidate(const Entry& entry, const Task& task, const Cache& cache, Snapshot& snapshot,
                           Vetting& vetting) {
  const auto& [request, keys, toolchain, roots] = task;
  const Reading reading = request.verbatim ? Reading::as_nvrtc : Reading::forgiving;
  const Digest default_includes = digest_of_default_includes(roots);
  const auto scope = toolchain != nullptr ? Snapshot::Scope::every_header : Snapshot::Scope::own_headers;
  std::shared_ptr<const Snapshot::Verdict> nearest;
  std::string doubt;
  bool is_damaged = entry.candidates.empty();

  for (const Candidate& candidate : entry.candidates) {
    if (!is_of_a_usable_compiler(candidate, task, default_includes)) continue;
    const auto verdict = snapshot.judge(cache, candidate.dependencies, roots, scope, reading);
    if (verdict && !verdict->changes.empty()) {
      if (!nearest || verdict->changes.size() < nearest->changes.size()) nearest = verdict;
      continue;
    }
    auto artifact = verdict ? cache.read_blob<Artifact>(candidate.artifact) : std::nullopt;
    is_damaged = is_damaged || !artifact;
    if (!artifact) continue;
    if (!is_marked(verdict->dependencies)) {
      doubt = vet(candidate, verdict->dependencies, *artifact, task, cache, vetting);
      if (!doubt.empty()) continue;
    }
    return {&candidate, std::move(*artifact), "", {verdict, &verdict->dependencies}};
  }

  if (is_damaged) return {.reason = kResultIsDamaged};
  if (!doubt.empty()) return {.reason = "an earlier gpukern stored its result, and " + doubt};
  if (nearest) return {.reason = describe_changes(nearest->changes), .dependencies = {nearest, &nearest->dependencies}};
  return {.reason = describe_other_compiler(entry.candidates.front(), toolchain)};
}

std::string ptx_beside(const Candidate& cubin, const Digest& ptx_key, const Cache& cache) {
  const Entry entry = cache.read_entry(ptx_key).value_or(Entry{});
  const auto twin =
      std::ranges::find_if(entry.candidates, [&](const Candidate& other) { return other.has_inputs_of(cubin); });
  return twin == entry.candidates.end() ? "" : cache.read_blob<Artifact>(twin->artifact).value_or(Artifact{}).ptx;
}

Digest digest_of_default_includes(const Roots& roots) {
  std::vector<std::string> folders;
  for (const Root& root : roots.all()) {
    if (root.role == Root::Role::toolkit) folders.push_back(root.visible);
  }
  return digest_of_fields(folders);
}

}  // namespace gpukern
