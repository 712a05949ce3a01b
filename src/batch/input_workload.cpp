#include "batch/input_workload.h"

#include <algorithm>
#include <set>
#include <string_view>

#include "batch/bundle_selection.h"
#include "batch/replay.h"
#include "batch/tuned_variants.h"
#include "engine/bundling.h"
#include "spec/plan.h"
#include "util/paths.h"

namespace gpukern {
namespace {

class PlannedVariants : public Workload {
 public:
  PlannedVariants(const std::vector<Family>& families, const TargetChoice& choice, Backend& backend, TunedExtras extras)
      : Workload(backend.engine),
        plan_(families,
              [&](const Family& family) {
                return resolve_targets(choice, family.arch, backend.compiler, backend.warnings);
              }),
        tuned_(extras == TunedExtras::included ? tuned_variants(families, choice, backend) : TunedVariants{}) {
    std::set<std::string_view> seen{""};  // A source file has no manifest.
    for (const Family& family : families) {
      if (seen.insert(family.manifest).second) add_file(family.manifest);
    }
    for (const std::string& file : tuned_.files) add_file(file);
  }

  std::size_t size() const override { return plan_.size() + tuned_.extras.size(); }

  std::optional<Request> request(std::size_t index) const override {
    return index < plan_.size() ? plan_.request(index) : tuned_.extras[index - plan_.size()].request;
  }

  std::vector<DeclaredType> types(std::size_t index) const override {
    if (index >= plan_.size()) return tuned_.extras[index - plan_.size()].types;
    std::vector<DeclaredType> all;
    std::ranges::transform(plan_.parameters(index), std::back_inserter(all), &Parameter::type);
    return all;
  }

  const Standing* standing(std::size_t /*index*/, const Result& result) const override {
    const auto found = tuned_.standings.find({result.name, result.params, result.target.arch.number});
    return found != tuned_.standings.end() ? &found->second : nullptr;
  }

 private:
  Plan plan_;
  TunedVariants tuned_;
};

// Each is a hit, and goes into the cache if the settings say that results must.
class BundledImages : public Workload {
 public:
  BundledImages(const Inputs& inputs, const TargetChoice& choice, Engine& engine)
      : Workload(engine, inputs.inputs), images_(select_from_bundles(inputs.inputs, inputs, choice)) {}

  std::size_t size() const override { return images_.size(); }
  std::optional<Request> request(std::size_t /*index*/) const override { return std::nullopt; }

  Subject subject(std::size_t index) const override {
    return {images_[index].variant->name, images_[index].variant->params, images_[index].image->target};
  }

  std::vector<DeclaredType> types(std::size_t index) const override { return images_[index].variant->types; }

  const Standing* standing(std::size_t index, const Result& result) const override {
    return images_[index].variant->standing_on(result.target.arch);
  }

  Result look_up(std::size_t index, Snapshot& /*snapshot*/) const override {
    const auto& [bundle, variant, image] = images_[index];
    Result result = unpack_whole(*bundle, *variant, *image);
    if (engine().settings().must_store) engine().adopt(result);
    return result;
  }

  Result get(std::size_t index, Snapshot& snapshot) const override { return look_up(index, snapshot); }

 private:
  std::vector<PackedImage> images_;
};

std::unique_ptr<const Workload> read_workload(const Inputs& inputs, const TargetChoice& choice, Backend& backend,
                                              TunedExtras extras) {
  const auto are_all = [&](std::string_view extension) {
    return !inputs.inputs.empty() && std::ranges::all_of(inputs.inputs, [&](const std::string& input) {
      return extension_of(input) == extension;
    });
  };
  if (are_all(".jsonl")) return std::make_unique<Replay>(inputs, choice, backend);
  if (!inputs.folder_maps.empty()) {
    throw Error(ErrorKind::input, "--map-folder is only for recordings", "name the folder itself with -I");
  }
  if (are_all(".gpkb")) return std::make_unique<BundledImages>(inputs, choice, backend.engine);
  return std::make_unique<PlannedVariants>(read_inputs(inputs), choice, backend, extras);
}

}  // namespace

std::unique_ptr<const Workload> workload_of(const Inputs& inputs, const TargetChoice& choice, Backend& backend,
                                            TunedExtras extras) {
  auto workload = read_workload(inputs, choice, backend, extras);
  if (workload->size() > kMaxResults) throw too_many_results();
  return workload;
}

}  // namespace gpukern
