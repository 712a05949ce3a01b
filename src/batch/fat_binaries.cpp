#include "batch/fat_binaries.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "backend/result.h"
#include "base/strings.h"

namespace gpukern {
namespace {

// A name becomes an option of fatbinary, and a file's name when cuobjdump extracts an image.
std::string identifier_from(std::string name) {
  std::ranges::replace_if(name, std::not_fn(is_identifier_character), '_');
  return name;
}

// 80 says nothing of PTX, whereas sm_80, 80-real and a list with +PTX do.
bool leaves_ptx_open(const ArchList& list) {
  return std::ranges::any_of(list, [](const ArchItem& item) { return !item.output; }) &&
         std::ranges::none_of(list, &ArchItem::with_ptx);
}

}  // namespace

FatBinaries::FatBinaries(const std::vector<Workload::Subject>& items, const TargetOptions& targets,
                         const Toolbox& tools)
    : tools_(tools) {
  // Two inputs may have one name, so a target that comes again belongs to another fat binary.
  std::map<std::tuple<std::string, Params, Target>, std::vector<const Workload::Subject*>> occurrences;
  std::map<std::tuple<std::string, Params, std::size_t>, std::size_t> numbers;
  for (const Workload::Subject& item : items) {
    if (item.target.output == OutputKind::lto_ir) {
      throw Error(ErrorKind::input, fmt::format("{} is LTO IR, and a fat binary is made of PTX and cubins", item.name),
                  "choose the others with --kernel");
    }
    auto& alike = occurrences[{item.name, item.params, item.target}];
    // But `arch_specific` makes one input's 90 into 90a, which may have been asked for too.
    const bool is_repeat = !alike.empty() && item.target.arch.suffix == 'a' && !item.sources.empty() &&
                           alike.back()->sources == item.sources;
    if (!is_repeat) alike.push_back(&item);
    const auto [entry, is_new] = numbers.try_emplace({item.name, item.params, alike.size()}, subjects_.size());
    if (is_new) {
      subjects_.push_back(item);
      parts_.emplace_back();
    }
    numbers_.push_back(entry->second);
    Parts& parts = parts_[entry->second];
    ++parts.awaited;
    // PTX with a suffix is of no use to a later generation.
    const Arch arch = item.target.arch;
    if (arch.suffix == 0) parts.adds_ptx_of = std::max(arch, parts.adds_ptx_of.value_or(arch));
    if (item.target.output == OutputKind::ptx) parts.has_own_ptx = true;
  }
  for (Parts& parts : parts_) {
    // With no --arch, a manifest's own list has spoken of PTX if it asked for any.
    if (targets.arch ? !leaves_ptx_open(*targets.arch) : parts.has_own_ptx) parts.adds_ptx_of.reset();
  }
}

std::optional<std::string> FatBinaries::add(std::size_t item, const Result& result) {
  const std::lock_guard lock(mutex_);
  Parts& parts = parts_[numbers_[item]];
  const int major_release = release_number(result.toolchain_version) / 1000;
  const auto add_image = [&](OutputKind output) {
    const FatBinaryImage image{
        std::string(result.image_of(output)),
        output == OutputKind::ptx ? assembler_options_of(result) : result.assembler_options.value_or(""),
        major_release};
    const FatBinaryImage& held = parts.images.try_emplace({result.target.arch, output}, image).first->second;
    if (result.target.arch.suffix != 'a' || result.uncacheable || held.code == image.code) return;
    throw Error(ErrorKind::input, "two inputs give different code for " + result.label(),
                "give each kernel a name of its own");
  };
  add_image(result.target.output);
  if (result.target.arch == parts.adds_ptx_of && result.find_output(OutputKind::ptx) != nullptr)
    add_image(OutputKind::ptx);
  parts.major_release = std::max(parts.major_release, major_release);
  if (--parts.awaited > 0) return std::nullopt;

  FatBinaryMaker& maker = makers_[parts.major_release];
  if (!maker) maker = find_fat_binary_maker(parts.major_release, tools_.compilers_like(result.toolchain_version).all());
  return maker(identifier_from(result.name), std::exchange(parts.images, {}));
}

}  // namespace gpukern
