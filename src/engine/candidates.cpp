#include "engine/candidates.h"

#include <fmt/core.h>

#include "util/strings.h"

namespace gpukern {
namespace {

constexpr const char* kDamaged = "its cached result was removed or damaged";

std::string describe_changes(const std::vector<Change>& changes) {
  std::vector<std::string> phrases;
  phrases.reserve(changes.size());
  for (const Change& change : changes) phrases.push_back(change.describe());
  return join_some(phrases, 2, "; ");
}

std::string describe_other_compiler(const Candidate& candidate, const Toolchain& toolchain) {
  if (candidate.compiler == toolchain.installation.identity) {
    return fmt::format("the include folders of NVRTC {} changed", toolchain.version());
  }
  const bool same_version = candidate.compiler_version == toolchain.version();
  return fmt::format("the compiler changed from NVRTC {} to {}NVRTC {}", candidate.compiler_version,
                     same_version ? "another build of " : "", toolchain.version());
}

}  // namespace

Selection select_candidate(const Entry& entry, const Toolchain* toolchain, const Roots& roots, const Cache& cache,
                           Snapshot& snapshot) {
  const Digest default_includes = digest_of_default_includes(roots);
  const auto scope = toolchain != nullptr ? Snapshot::Scope::every_header : Snapshot::Scope::own_headers;
  std::shared_ptr<const Snapshot::Verdict> nearest;
  bool is_damaged = entry.candidates.empty();

  for (const Candidate& candidate : entry.candidates) {
    const bool is_ours = toolchain == nullptr || (candidate.compiler == toolchain->installation.identity &&
                                                  candidate.default_includes == default_includes);
    if (!is_ours) continue;
    const auto verdict = snapshot.judge(candidate.dependencies, roots, scope);
    if (verdict && !verdict->changes.empty()) {
      if (!nearest || verdict->changes.size() < nearest->changes.size()) nearest = verdict;
      continue;
    }
    auto artifact = verdict ? cache.read_blob<Artifact>(candidate.artifact) : std::nullopt;
    if (artifact) return {&candidate, std::move(*artifact), "", {verdict, &verdict->dependencies}};
    is_damaged = true;
  }

  if (is_damaged) return {.reason = kDamaged};
  if (nearest) return {.reason = describe_changes(nearest->changes), .dependencies = {nearest, &nearest->dependencies}};
  return {.reason = describe_other_compiler(entry.candidates.front(), *toolchain)};
}

Digest digest_of_default_includes(const Roots& roots) {
  std::vector<std::string> folders;
  for (const Root& root : roots.all()) {
    if (root.role == Root::Role::toolkit) folders.push_back(root.visible);
  }
  return digest_of_fields(folders);
}

}  // namespace gpukern
