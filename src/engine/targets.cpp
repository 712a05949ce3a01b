#include "engine/targets.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "driver/device.h"

namespace gpukern {
namespace {

// The same on every machine, and the oldest that CUDA 13 builds.
constexpr ArchItem kDefaultTarget{ArchItem::Kind::one, {75}, {75}, Output::ptx};

std::set<Arch> buildable_from(int oldest, Compiler& compiler) {
  if (compiler.toolchains().empty()) throw no_nvrtc();
  std::set<Arch> archs;
  for (const Toolchain* toolchain : compiler.toolchains()) {
    for (const int number : toolchain->capabilities.archs) {
      if (number >= oldest) archs.insert({number});
    }
  }
  return archs;
}

// A machine with no compiler at all may still have the results in its cache.
Arch required(Arch arch, Compiler& compiler) {
  if (compiler.toolchain_for(arch, kAnyRelease) != nullptr) return arch;
  if (compiler.toolchains().empty() && !releases_that_build(arch).empty()) return arch;
  throw cannot_build(arch, compiler);
}

std::set<Arch> expand_all(const ArchItem& item, Compiler& compiler, Warnings& warnings) {
  std::set<Arch> archs = buildable_from(kOldestOfAll, compiler);
  if (!archs.contains({kOldestOfAll})) {
    warnings.warn(
        fmt::format("architectures 70 and 72 are left out, as CUDA 13 cannot build them; {}", kHowToGetCuda12));
  }
  // Where the first of a major architecture cannot be built, the next one stands for it.
  int last_major = 0;
  const auto is_minor = [&](Arch arch) { return std::exchange(last_major, arch.number / 10) == arch.number / 10; };
  if (item.kind == ArchItem::Kind::all_major) std::erase_if(archs, is_minor);
  return archs;
}

std::set<Arch> expand(const ArchItem& item, Compiler& compiler, Warnings& warnings) {
  std::set<Arch> archs;
  switch (item.kind) {
    case ArchItem::Kind::one:
      return {required(item.first, compiler)};
    case ArchItem::Kind::range:
      archs = buildable_from(required(item.first, compiler).number, compiler);
      archs.erase(archs.upper_bound(required(item.last, compiler)), archs.end());
      break;
    case ArchItem::Kind::native:
      for (const Device& device : list_devices()) archs.insert(required(device.arch, compiler));
      break;
    case ArchItem::Kind::all:
    case ArchItem::Kind::all_major:
      return expand_all(item, compiler, warnings);
  }
  return archs;
}

// A kernel that is limited to 90a is built for that wherever 90 is asked for.
std::vector<Arch> within(const ArchList& limit, Arch asked, Compiler& compiler) {
  std::vector<Arch> archs;
  if (covers(limit, asked)) archs.push_back(asked);
  for (const ArchItem& item : limit) {
    const bool is_specific = item.kind == ArchItem::Kind::one && item.first.suffix != 0;
    if (is_specific && asked == Arch{item.first.number}) archs.push_back(required(item.first, compiler));
  }
  return archs;
}

// Tegra chips share cubins neither with each other nor with the desktop's.
bool is_tegra(int number) { return std::ranges::count(std::array{53, 62, 72, 87, 88, 101, 110}, number) > 0; }

}  // namespace

std::vector<Target> resolve_targets(const TargetChoice& choice, const std::optional<ArchList>& limit,
                                    Compiler& compiler, Warnings& warnings) {
  const bool is_limited = choice.arch && limit;
  std::set<Target> targets;
  const auto add = [&](Arch asked, Output output) {
    for (const Arch arch : is_limited ? within(*limit, asked, compiler) : std::vector{asked})
      targets.insert({arch, output});
  };
  for (const ArchItem& item : choice.arch.value_or(limit.value_or(ArchList{kDefaultTarget}))) {
    const Output output = choice.emit.value_or(item.output.value_or(choice.unprefixed));
    const std::set<Arch> archs = expand(item, compiler, warnings);
    for (const Arch asked : archs) add(asked, output);
    if (const auto arch = item.ptx_among(archs); arch && choice.is_fat_binary) add(*arch, Output::ptx);
  }
  return {targets.begin(), targets.end()};
}

bool runs_on(Target target, Arch gpu) {
  if (target.output == Output::lto_ir) return false;
  const int number = target.arch.number;
  if (number >= gpu.number) return number == gpu.number;
  if (target.arch.suffix == 'a') return false;
  if (target.output == Output::ptx && target.arch.suffix == 0) return true;
  return number / 10 == gpu.number / 10 && !is_tegra(number) && !is_tegra(gpu.number);
}

}  // namespace gpukern
