#include "engine/bundling.h"

#include <set>
#include <utility>
#include <vector>

#include "cubin/resources.h"
#include "engine/vetting.h"

namespace gpukern {
namespace {

// The first release stored some wrong resource figures. Few cubins have them, so the dependencies are seldom read.
Artifact with_true_figures(const Bundle& bundle, const BundledImage& image) {
  Artifact artifact = bundle.artifact(image);
  if (image.target.output != Output::cubin) return artifact;
  std::vector<Kernel> stored = artifact.kernels;
  correct_resources(artifact, release_number(image.provenance.compiler_version));
  if (artifact.kernels != stored && is_marked(bundle.dependencies(image))) artifact.kernels = std::move(stored);
  return artifact;
}

}  // namespace

void pack(BundleWriter& writer, const Result& result, const std::vector<DeclaredType>& types,
          const Standing* standing) {
  for (const Output output : std::set{Output::ptx, result.target.output}) {
    if (result.artifact.image(output).empty()) continue;
    writer.add(result.name, result.params, types, {result.target.arch, output},
               {result.key_for(output), result.compiler, result.default_includes, result.compiler_version,
                result.is_uncacheable},
               result.artifact, *result.dependencies, result.assembler_options);
  }
  if (standing != nullptr) writer.add_standing(result.name, result.params, *standing);
}

Result unpack(const Bundle& bundle, const BundledVariant& variant, const BundledImage& image) {
  const Provenance& provenance = image.provenance;
  Result result{.name = variant.name,
                .params = variant.params,
                .target = image.target,
                .key = provenance.key,
                .status = Status::hit,
                .is_uncacheable = provenance.is_uncacheable,
                .compiler = provenance.compiler,
                .default_includes = provenance.default_includes,
                .compiler_version = provenance.compiler_version,
                .artifact = with_true_figures(bundle, image)};
  result.diagnostics = logs_as_they_are(result.artifact);
  return result;
}

Result unpack_whole(const Bundle& bundle, const BundledVariant& variant, const BundledImage& image) {
  Result result = unpack(bundle, variant, image);
  result.dependencies = std::make_shared<const Dependencies>(bundle.dependencies(image));
  const BundledImage* const ptx = image.target.output == Output::ptx ? &image : variant.twin_of(image);
  if (ptx != nullptr) result.assembler_options = bundle.assembler_options(variant, *ptx);
  if (ptx != nullptr && ptx != &image) {
    result.ptx_key = ptx->provenance.key;
    result.artifact.ptx = bundle.artifact(*ptx).ptx;
  }
  return result;
}

}  // namespace gpukern
