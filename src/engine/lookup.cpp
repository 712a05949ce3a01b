#include "engine/lookup.h"

#include <fmt/core.h>

#include "base/strings.h"

namespace gpukern {
namespace {

const Toolchain* toolchain_for(const Action& action, Toolchains& toolchains) {
  if (!action.toolchain) return toolchains.find(action.target.arch, action.newest_release);
  for (const Toolchain* toolchain : toolchains.all()) {
    if (toolchain->identity == *action.toolchain) return toolchain;
  }
  throw toolchains.none_found();
}

// Folders can be hidden only from a program whose file calls pass through gpukern.
Roots roots_for(const Action& action, const Toolchain* toolchain) {
  if (toolchain == nullptr) return {action, {}, Roots::Naming::hidden};
  const bool can_hide = toolchain->is_observable && !action.embeds_paths;
  const auto hidden = toolchain->names_own_includes ? Roots::Naming::hidden_but_for_toolkit : Roots::Naming::hidden;
  return {action, toolchain->default_includes, can_hide ? hidden : Roots::Naming::real};
}

Digest digest_of_default_includes(const Roots& roots) {
  std::vector<std::string_view> folders;
  for (const Root& root : roots.all()) {
    if (root.role == Root::Role::toolkit) folders.emplace_back(root.visible);
  }
  return digest_of_fields(folders);
}

// With no toolchain installed, the output of any that the driver can follow will do.
bool is_of_a_usable_toolchain(const Candidate& candidate, const Task& task) {
  if (task.toolchain == nullptr) return release_number(candidate.toolchain_version) <= task.action.newest_release;
  return candidate.toolchain == task.toolchain->identity && candidate.default_includes == task.default_includes;
}

std::string describe_other_toolchain(const Candidate& candidate, const Task& task) {
  const std::string_view name = task.tool.toolchains().name();
  const std::string stored = release_name(release_number(candidate.toolchain_version));
  if (task.toolchain == nullptr) return fmt::format("the driver is too old for what {} {} built", name, stored);

  const std::string here = task.toolchain->version();
  if (candidate.toolchain == task.toolchain->identity)
    return fmt::format("the include folders of {} {} changed", name, here);
  return fmt::format("the compiler changed from {0} {1} to {2}{0} {3}{4}", name, stored,
                     stored == here ? "another build of " : "", here,
                     stored == here ? task.tool.toolchains().other_parts() : "");
}

std::string describe_changes(const std::vector<Change>& changes) {
  std::vector<std::string> phrases;
  phrases.reserve(changes.size());
  for (const Change& change : changes) phrases.push_back(change.describe());
  return join_some(phrases, 2, "; ");
}

// Returns those by-products that are stored with the same inputs as `candidate`.
std::vector<Output> by_products_of(const Candidate& candidate, const Keys& keys, const Cache& cache) {
  std::vector<Output> found;
  for (const auto& [kind, key] : keys.by_products) {
    const Entry entry = cache.read_entry(key).value_or(Entry{});
    const Candidate* const twin = entry.find(candidate);
    auto output = twin != nullptr ? cache.read_output(twin->output, kind) : std::nullopt;
    if (output) found.push_back(std::move(*output));
  }
  return found;
}

// The candidate of an entry that holds now, or the reason why none does.
struct Match {
  const Candidate* candidate = nullptr;
  Outcome outcome;  // With no candidate, it has at most the dependencies of the nearest.
  std::string reason;
};

std::shared_ptr<const Dependencies> dependencies_of(const std::shared_ptr<const FileView::Verdict>& verdict) {
  return {verdict, &verdict->dependencies};
}

FileView::Scope scope_of(const Task& task) {
  using enum FileView::Scope;
  if (task.toolchain != nullptr) return every_header;
  return task.tool.gets_standard_headers() ? own_and_built_in_headers : own_and_device_headers;
}

Match match_in(const Entry& entry, const Cache& cache, const Task& task, bool needs_by_products) {
  const FileView::Scope scope = scope_of(task);
  std::shared_ptr<const FileView::Verdict> nearest;
  std::string doubt;
  bool is_damaged = entry.candidates.empty();
  for (const Candidate& candidate : entry.candidates) {
    if (!is_of_a_usable_toolchain(candidate, task)) continue;
    const auto verdict = task.files.judge(cache, candidate.dependencies, task.roots, scope, task.tool.reading());
    if (verdict && !verdict->changes.empty()) {
      if (!nearest || verdict->changes.size() < nearest->changes.size()) nearest = verdict;
      continue;
    }
    auto output = verdict ? cache.read_output(candidate.output, task.action.target.output) : std::nullopt;
    if (!output) {
      is_damaged = true;
      continue;
    }

    Outcome outcome{.output = std::move(*output), .dependencies = dependencies_of(verdict)};
    const bool is_old = !is_marked(verdict->dependencies);
    if (needs_by_products || is_old) outcome.by_products = by_products_of(candidate, task.keys, cache);
    if (!is_old) return {&candidate, std::move(outcome)};

    const int release = release_number(candidate.toolchain_version);
    doubt = task.tool.vet(task.action, task.roots, task.toolchain, release, outcome);
    if (doubt.empty()) return {&candidate, std::move(outcome)};
  }
  if (is_damaged) return {.reason = kResultIsDamaged};
  if (!doubt.empty()) return {.reason = "an earlier gpukern stored its result, and " + doubt};
  if (nearest) return {nullptr, {.dependencies = dependencies_of(nearest)}, describe_changes(nearest->changes)};
  return {.reason = describe_other_toolchain(entry.candidates.front(), task)};
}

// Turns a match that lacks a by-product into a miss.
void require_by_products(Match& match, const Keys& keys) {
  for (const auto& [kind, key] : keys.by_products) {
    if (match.candidate == nullptr || match.outcome.find_output(kind) != nullptr) continue;
    match = {nullptr,
             {.dependencies = match.outcome.dependencies},
             fmt::format("its {} was removed or damaged", noun_of(kind))};
  }
}

}  // namespace

Task::Task(Tool& its_tool, const Action& its_action, FileView& its_files)
    : tool(its_tool),
      action(its_action),
      files(its_files),
      keys(tool.keys_of(action)),
      toolchain(toolchain_for(action, tool.toolchains())),
      roots(roots_for(action, toolchain)),
      default_includes(digest_of_default_includes(roots)) {}

Lookup look_up_in(const Cache& cache, const Task& task, bool needs_by_products) {
  const std::optional<Entry> entry = cache.read_entry(task.keys.output);
  Match match = entry ? match_in(*entry, cache, task, needs_by_products) : Match{};
  if (needs_by_products) require_by_products(match, task.keys);

  Lookup found{{std::move(match.outcome)}};
  ActionResult& result = found.result;
  result.reason = std::move(match.reason);
  result.name = task.action.origin.name;
  result.params = task.action.origin.params;
  result.target = task.action.target;
  result.keys = task.keys;
  result.roots = task.roots;
  if (match.candidate == nullptr) {
    if (task.toolchain != nullptr) result.toolchain_version = task.toolchain->label();
    return found;
  }

  result.status = Status::hit;
  result.toolchain = match.candidate->toolchain;
  result.default_includes = match.candidate->default_includes;
  result.toolchain_version = match.candidate->toolchain_version;
  result.compile_ms = match.candidate->compile_ms;
  found.dependencies = match.candidate->dependencies;
  // A machine with no toolchain has vetted only a part, so it must not vouch for the hit.
  found.was_vetted = !is_marked(*result.dependencies) && task.toolchain != nullptr;
  if (found.was_vetted) result.dependencies = std::make_shared<const Dependencies>(marked(*result.dependencies));
  return found;
}

}  // namespace gpukern
