#include "batch/bundle_selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "driver/device.h"
#include "util/strings.h"

namespace gpukern {
namespace {

bool has_values(const BundledVariant& variant, const std::vector<Parameter>& wanted) {
  return std::ranges::all_of(wanted, [&](const Parameter& parameter) {
    const auto own = std::ranges::find(variant.params, parameter.name, &Params::value_type::first);
    if (own == variant.params.end()) return false;
    const auto is_own = [&](const Value& value) {
      return means_the_same(value.text, own->second, variant.types[own - variant.params.begin()]);
    };
    return std::ranges::any_of(parameter.values, is_own);
  });
}

// As for a manifest, 90 stands for 90a only where the variant was not built for plain 90.
std::set<Arch> archs_meant_by(const ArchItem& item, const BundledVariant& variant) {
  std::set<Arch> archs;
  for (const BundledImage& image : variant.images) {
    if (item.covers(image.target.arch)) archs.insert(image.target.arch);
  }
  return item.kind == ArchItem::Kind::one && archs.contains(item.first) ? std::set{item.first} : archs;
}

bool is_chosen(const BundledVariant& variant, Target target, const ArchItem& item, const TargetChoice& choice) {
  if (!item.covers(target.arch)) return false;
  const std::set<Arch> archs = archs_meant_by(item, variant);
  if (!archs.contains(target.arch)) return false;
  if (choice.is_fat_binary && target.output == Output::ptx && target.arch == item.ptx_among(archs)) return true;
  if (const auto output = choice.emit ? choice.emit : item.output) return target.output == *output;
  if (choice.arch && choice.unprefixed == Output::ptx) return target.output == Output::ptx;
  return target.output != Output::ptx ||
         std::ranges::count(variant.images, Target{target.arch, Output::cubin}, &BundledImage::target) == 0;
}

ArchList archs_asked_for(const TargetChoice& choice) {
  ArchList archs;
  for (const ArchItem& item : choice.arch.value_or(ArchList{{ArchItem::Kind::all}})) {
    if (item.kind != ArchItem::Kind::native) {
      archs.push_back(item);
      continue;
    }
    for (const Device& device : list_devices()) archs.push_back({ArchItem::Kind::one, device.arch, device.arch});
  }
  return archs;
}

std::vector<PackedImage> images_of_chosen_variants(const std::vector<std::string>& paths, const Inputs& inputs) {
  const std::vector<Parameter> wanted = typed_parameters(inputs);
  std::vector<PackedImage> images;
  std::set<std::string> names;
  for (const std::string& path : paths) {
    const auto bundle = std::make_shared<const Bundle>(path);
    for (BundledVariant& each : bundle->variants()) {
      names.insert(each.name);
      if (!inputs.kernels.empty() && std::ranges::count(inputs.kernels, each.name) == 0) continue;
      if (!has_values(each, wanted)) continue;
      const auto variant = std::make_shared<const BundledVariant>(std::move(each));
      for (const BundledImage& image : variant->images) images.push_back({bundle, variant, &image});
    }
  }
  refuse_unknown_names(inputs.kernels, {names.begin(), names.end()}, "kernel");
  return images;
}

}  // namespace

std::vector<PackedImage> select_from_bundles(const std::vector<std::string>& paths, const Inputs& inputs,
                                             const TargetChoice& choice) {
  if (changes_the_compile(inputs)) {
    throw Error(ErrorKind::input, "a bundle is compiled already, so it takes no compiler options, headers or names",
                "choose from it with --kernel, --set and --arch");
  }
  const std::string bundles = join(paths, " or ");
  const std::string how_to_list = fmt::format("`gpukern inspect {}` lists what there is", paths.front());
  std::vector<PackedImage> images = images_of_chosen_variants(paths, inputs);
  // A shard that had no work writes a bundle of nothing.
  if (images.empty() && typed_parameters(inputs).empty() && !choice.arch) return {};
  if (images.empty())
    throw Error(ErrorKind::input, fmt::format("no variant in {} has those values", bundles), how_to_list);

  const ArchList archs = archs_asked_for(choice);
  for (const ArchItem& item : archs) {
    const auto is_asked_for = [&](const PackedImage& packed) {
      return is_chosen(*packed.variant, packed.image->target, item, choice);
    };
    if (std::ranges::any_of(images, is_asked_for)) continue;
    const std::string what =
        item.kind == ArchItem::Kind::one ? "architecture " + item.first.name() : "those architectures";
    throw Error(ErrorKind::input, fmt::format("there is no such image for {} in {}", what, bundles), how_to_list);
  }
  std::erase_if(images, [&](const PackedImage& packed) {
    return std::ranges::none_of(
        archs, [&](const ArchItem& item) { return is_chosen(*packed.variant, packed.image->target, item, choice); });
  });
  return images;
}

}  // namespace gpukern
