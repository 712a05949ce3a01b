#include "batch/launchable.h"

#include <fmt/core.h>

#include <algorithm>

namespace gpukern {

std::vector<Family> launchable_families(std::vector<Family> families, Warnings& warnings) {
  if (std::ranges::none_of(families, &Family::has_launch)) {
    throw Error(ErrorKind::input, fmt::format("nothing says how to launch {}", families.front().name),
                "describe it in a manifest with a \"launch\" field: its arguments, grid and block");
  }
  for (const Family& family : families) {
    if (std::ranges::count(families, family.name, &Family::name) > 1) {
      throw Error(ErrorKind::input, "two inputs have a kernel called " + family.name, "take them one at a time");
    }
    if (!family.has_launch()) warnings.warn(family.name + " has no \"launch\", so it is left out");
  }
  std::erase_if(families, std::not_fn(&Family::has_launch));
  return families;
}

std::optional<Target> target_on(const Device& device, TargetChoice choice, const Family& family, Compiler& compiler,
                                Warnings& warnings) {
  const auto is_native = [](const ArchItem& item) { return item.kind == ArchItem::Kind::native; };
  if (!choice.arch || std::ranges::all_of(*choice.arch, is_native))
    choice.arch = {{ArchItem::Kind::one, device.arch, device.arch}};
  std::vector<Target> targets = resolve_targets(choice, family.arch, compiler, warnings);
  std::erase_if(targets, [&](const Target& target) { return !runs_on(target, device.arch); });
  // 90a comes after 90.
  return targets.empty() ? std::nullopt : std::optional(targets.back());
}

Error no_launch_for(const Device& device) {
  return {ErrorKind::input, "no kernel has a \"launch\" for " + device.name, "add one for its architecture"};
}

}  // namespace gpukern
