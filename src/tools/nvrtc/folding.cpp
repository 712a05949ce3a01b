#include "tools/nvrtc/folding.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "base/paths.h"
#include "base/strings.h"

namespace gpukern::nvrtc {
namespace {

bool steps_up(const std::string& path) { return contains(path, ".."); }

std::string folded(const std::string& path) { return std::filesystem::path(path).lexically_normal(); }

std::string visible_path(const Roots& roots, const std::string& portable) {
  for (const Root& root : roots.all()) {
    if (const auto below = path_below(root.label, portable)) return join_path(root.visible, *below);
  }
  return portable;
}

bool has_step_up(const Dependencies& dependencies, const Roots& roots) {
  const auto is_users_step_up = [](const Dependency& dependency) {
    return dependency.kind == PathKind::file && !Roots::is_in_toolkit(dependency.path) && steps_up(dependency.path);
  };
  return std::ranges::any_of(dependencies, is_users_step_up) ||
         std::ranges::any_of(roots.all(), steps_up, &Root::real) || std::ranges::any_of(roots.in_memory(), steps_up);
}

}  // namespace

Folding::Folding(const Dependencies& dependencies, const Roots& roots) : roots_(roots) {
  if (!has_step_up(dependencies, roots)) return;
  std::set<std::string_view> on_disk;
  for (const Dependency& dependency : dependencies) {
    if (dependency.kind == PathKind::file) files_.push_back({dependency.path, dependency.identity});
    if (dependency.kind == PathKind::file || dependency.kind == PathKind::alias) on_disk.insert(dependency.path);
  }
  // An input counts as a file of its own, unless NVRTC takes it for one of the others anyway.
  for (const std::string& name : roots.in_memory()) {
    if (!on_disk.contains(name)) files_.push_back({name, files_.size()});
  }
}

std::optional<std::pair<std::string, std::string>> Folding::find_confusion() const {
  if (files_.empty()) return std::nullopt;

  // This compares with an NVRTC whose working folder has no link in it. find_misleading_path() covers the rest.
  const std::string working_folder = resolved_path(roots_.source().real).value_or(roots_.source().real);
  std::map<std::string, const NamedFile*> first_as_shown;
  std::map<std::string, const NamedFile*> first_as_real;
  for (const NamedFile& file : files_) {
    const std::string& path = file.portable_path;
    const auto below = path_below(roots_.source().label, path);
    const std::string real = below ? join_path(working_folder, *below) : roots_.real_path(path);
    const NamedFile* const shown = first_as_shown.try_emplace(folded(visible_path(roots_, path)), &file).first->second;
    const NamedFile* const met = first_as_real.try_emplace(folded(real), &file).first->second;
    if (shown->identity == met->identity) continue;
    const NamedFile* const other = met->identity != file.identity ? met : shown;
    return std::pair(roots_.real_path(other->portable_path), roots_.real_path(path));
  }
  return std::nullopt;
}

std::optional<std::string> Folding::find_misleading_path() const {
  std::error_code is_missing;
  std::optional<std::string> moved;
  for (const NamedFile& file : files_) {
    std::string real = roots_.real_path(file.portable_path);
    if (!steps_up(real) || std::filesystem::equivalent(real, folded(real), is_missing)) continue;
    if (std::filesystem::exists(folded(real), is_missing)) return real;
    moved = std::move(real);
  }
  if (!moved) return std::nullopt;

  // Folding leads to no file, but two names may still meet there.
  std::map<std::string, std::size_t> identity_at;
  for (const NamedFile& file : files_) {
    const std::string place =
        std::filesystem::weakly_canonical(folded(roots_.real_path(file.portable_path)), is_missing);
    if (identity_at.try_emplace(place, file.identity).first->second != file.identity) return moved;
  }
  return std::nullopt;
}

}  // namespace gpukern::nvrtc
