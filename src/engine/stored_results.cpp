#include "engine/stored_results.h"

#include "engine/candidates.h"
#include "store/contents.h"

namespace gpukern {

std::vector<Result> stored_results(const Cache& cache, std::string_view hex_prefix) {
  std::vector<Result> results;
  for (const auto& [key, entry] : list_entries(cache, hex_prefix)) {
    const Candidate& newest = entry.candidates.front();
    Result& result = results.emplace_back(Result{.name = entry.name,
                                                 .params = entry.params,
                                                 .target = entry.target,
                                                 .key = key,
                                                 .compiler_version = newest.compiler_version,
                                                 .compile_ms = newest.compile_ms});
    auto artifact = cache.read_blob<Artifact>(newest.artifact);
    auto dependencies = cache.read_blob<Dependencies>(newest.dependencies);
    if (!artifact || !dependencies) {
      result.reason = kResultIsDamaged;
      continue;
    }
    result.status = Status::hit;
    result.reason = "as it was stored; inspect its source to learn whether it is still current";
    result.artifact = std::move(*artifact);
    result.dependencies = std::make_shared<const Dependencies>(std::move(*dependencies));
    result.diagnostics = logs_as_they_are(result.artifact);
  }
  return results;
}

}  // namespace gpukern
