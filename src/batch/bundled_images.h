// A workload whose items come from bundles, and so are compiled already.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "backend/backend.h"
#include "backend/result.h"
#include "backend/targets.h"
#include "batch/workload.h"
#include "bundle/bundle.h"
#include "cache/dependencies/file_view.h"
#include "manifest/inputs.h"

namespace gpukern {

// One image of a bundle, whose bytes have not been read yet.
struct PackedImage {
  std::shared_ptr<const Bundle> bundle;
  std::shared_ptr<const BundledVariant> variant;
  const BundledImage* image;
};

// Returns every image of the bundle, by variant and then by target. It checks every byte of the bundle first. The
// units of links are left out, unless they are asked for.
std::vector<PackedImage> images_of(const std::shared_ptr<const Bundle>& bundle, bool with_units = false);

// The images that a command selects from some bundles with --kernel, --set, --each and --arch. Where the command leaves
// the kind of output open, it gets the cubin if there is one. Every item is a hit.
class BundledImages : public Workload {
 public:
  // Throws an input error if the command asks for what is not there, or tries to change how the code is compiled.
  BundledImages(const InputOptions& inputs, const TargetOptions& targets, Backend& backend, bool with_units);

  std::size_t size() const override { return images_.size(); }
  bool is_precompiled() const override { return true; }
  std::optional<Request> request(std::size_t /*index*/) const override { return std::nullopt; }
  Subject subject(std::size_t index) const override;
  std::vector<DeclaredType> types(std::size_t index) const override { return images_[index].variant->types; }
  const TuningInfo* tuning_info(std::size_t index, const Result& result) const override;
  Result look_up(std::size_t index, FileView& view) const override;
  Result get(std::size_t index, FileView& view) const override { return look_up(index, view); }

 private:
  std::vector<PackedImage> images_;
};

}  // namespace gpukern
