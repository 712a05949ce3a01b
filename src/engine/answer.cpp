#include "engine/answer.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/bundling.h"
#include "util/strings.h"

namespace gpukern {
namespace {

using Acceptance = std::function<bool(const BundledImage&)>;

// Nothing if no image is accepted. Variants that differ only between architectures are no ambiguity.
std::optional<Result> best_in_bundle(const Query& query, const std::vector<BundledVariant>& variants,
                                     const Acceptance& accept) {
  const BundledVariant* chosen = nullptr;
  const BundledVariant* rival = nullptr;
  const BundledImage* best = nullptr;
  for (const BundledVariant& variant : variants) {
    for (const BundledImage& image : variant.images) {
      if (!accept(image)) continue;
      if (best == nullptr || is_better(image.target, best->target)) {
        std::tie(chosen, rival, best) = std::tuple(&variant, nullptr, &image);
      } else if (image.target == best->target) {
        rival = &variant;
      }
    }
  }
  if (best == nullptr) return std::nullopt;
  if (rival != nullptr) throw several_variants(query.name(), chosen->params, rival->params);
  return unpack(*query.bundle(), *chosen, *best);
}

std::string what_is_bundled(const Query& query, const std::vector<BundledVariant>& variants) {
  std::set<Target> targets;
  for (const BundledVariant& variant : variants) {
    for (const BundledImage& image : variant.images) targets.insert(image.target);
  }
  std::vector<std::string> names;
  std::ranges::transform(targets, std::back_inserter(names), &Target::name);
  return fmt::format("{} has {} for {}", query.bundle()->name(), variant_label(query.name(), query.values()),
                     join(names, ", "));
}

Result answer_from_bundle(const Query& query, const Platform& platform) {
  const std::vector<BundledVariant> variants = query.bundle()->find(query.name(), query.values());
  std::string too_new;
  auto result = best_in_bundle(query, variants, [&](const BundledImage& image) {
    if (!platform.can_run(image.target)) return false;
    const std::string& version = image.provenance.compiler_version;
    if (release_number(version) <= platform.newest_compiler_for(image.target.output)) return true;
    too_new = fmt::format("{} from NVRTC {}", image.target.name(), version);
    return false;
  });
  if (result) return std::move(*result);

  const std::string bundled = what_is_bundled(query, variants);
  if (too_new.empty()) {
    throw Error(
        ErrorKind::machine,
        fmt::format("{}, and none of that runs on this GPU's architecture, sm_{}", bundled, platform.arch.name()),
        "add it to --arch when warming the bundle");
  }
  throw Error(ErrorKind::machine,
              fmt::format("{}, but this driver, for CUDA {}, is too old to load {}", bundled,
                          release_name(platform.driver_release), too_new),
              "update the driver, or warm the bundle with an NVRTC no newer than it");
}

Error none_is_built(const Query& query, const Platform& platform) {
  return {ErrorKind::machine,
          fmt::format("{} is built for nothing that runs on this GPU's architecture, sm_{}",
                      variant_label(query.name(), query.values()), platform.arch.name()),
          "see the arch and where fields of its manifest"};
}

Error cannot_compile(Compiler& compiler, const Platform& platform, const Result& miss) {
  const Toolchain* const too_new = compiler.toolchain_for(miss.target.arch, kAnyRelease);
  const Error why = too_new == nullptr ? cannot_build(miss.target.arch, compiler)
                                       : Error(ErrorKind::machine,
                                               fmt::format("this driver, for CUDA {}, is too old for NVRTC {}",
                                                           release_name(platform.driver_release), too_new->version()),
                                               "update the driver, or install an NVRTC no newer than it");
  return {
      ErrorKind::machine,
      fmt::format("{} is not in the cache ({}), and cannot be compiled: {}", miss.label(), miss.reason, why.cause()),
      why.fix()};
}

}  // namespace

Result answer(Backend& backend, const Query& query, Target target) {
  if (query.bundle() == nullptr) return backend.engine.get(query.request(target));
  const std::vector<BundledVariant> variants = query.bundle()->find(query.name(), query.values());
  auto result = best_in_bundle(query, variants, [&](const BundledImage& image) { return image.target == target; });
  if (result) return std::move(*result);
  throw Error(ErrorKind::miss, fmt::format("{}, but not for {}", what_is_bundled(query, variants), target.name()),
              "add it to --arch when warming the bundle");
}

Result answer(Backend& backend, const Query& query, const Platform& platform) {
  if (query.bundle() != nullptr) return answer_from_bundle(query, platform);

  Snapshot snapshot = backend.engine.snapshot();
  std::vector<std::pair<Request, Result>> misses;
  for (const Target target : platform.runnable_targets()) {
    auto request = query.request_if_built(target);
    if (!request) continue;
    request->newest_compiler = platform.newest_compiler_for(target.output);
    Result result = backend.engine.look_up(*request, snapshot);
    if (result.status != Status::miss) return result;
    misses.emplace_back(std::move(*request), std::move(result));
  }
  if (misses.empty()) throw none_is_built(query, platform);

  // The plain cubin is what `warm` would have made.
  std::ranges::stable_partition(
      misses, [&](const auto& miss) { return miss.first.target == Target{platform.arch, Output::cubin}; });
  if (backend.settings.no_compile) return std::move(misses.front().second);
  for (const auto& [request, miss] : misses) {
    if (backend.compiler.toolchain_for(request.target.arch, request.newest_compiler) != nullptr)
      return backend.engine.get(request, snapshot);
  }
  throw cannot_compile(backend.compiler, platform, misses.front().second);
}

Digest identity_of(const Query& query, const Platform& platform) {
  if (query.bundle() != nullptr) {
    Params values = query.values();
    std::ranges::sort(values);
    return digest_of_fields(query.bundle()->checksum(), query.name(), values);
  }
  for (const Target target : platform.runnable_targets()) {
    const auto request = query.request_if_built(target);
    if (!request) continue;
    return digest_of_fields(Keys::of(*request).cubin, request->source_folder, request->include_folders,
                            request->forced_includes, request->origin.name, request->origin.params);
  }
  throw none_is_built(query, platform);
}

}  // namespace gpukern
