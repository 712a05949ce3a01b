#include "engine/publish.h"

#include <algorithm>
#include <set>

namespace gpukern {

// Blobs first, so that no reader finds an entry whose result is still to come.
void publish(const Result& result, Cache& cache) {
  const Lock trims = cache.storage().hold_off_trims();
  Candidate candidate{.compiler = result.compiler,
                      .default_includes = result.default_includes,
                      .compiler_version = result.compiler_version,
                      .dependencies = cache.write_blob(*result.dependencies),
                      .compile_ms = result.compile_ms};
  for (const Output output : std::set{Output::ptx, result.target.output}) {
    if (result.artifact.image(output).empty()) continue;
    candidate.artifact = cache.write_blob(result.artifact.only(output));
    const auto is_this = [&](const Candidate& other) {
      return other.has_inputs_of(candidate) && other.artifact == candidate.artifact;
    };
    // With no lock, as on a remote, another writer may replace the entry with one that lacks this candidate.
    for (int tries = 0; tries < 3; ++tries) {
      Entry entry{result.name,
                  result.params,
                  {result.target.arch, output},
                  cache.read_entry(result.key_for(output)).value_or(Entry{}).candidates};
      if (std::ranges::any_of(entry.candidates, is_this)) break;
      entry.add(candidate);
      cache.write_entry(result.key_for(output), entry);
    }
  }
}

}  // namespace gpukern
