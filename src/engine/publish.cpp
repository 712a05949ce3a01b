#include "engine/publish.h"

#include <set>
#include <utility>

namespace gpukern {

StoredForm::StoredForm(const Result& result) {
  const auto blob_of = [this](std::string content) {
    const Digest name = Digest::of(content);
    blobs.emplace(name, std::move(content));
    return name;
  };
  Candidate candidate{.compiler = result.compiler,
                      .default_includes = result.default_includes,
                      .compiler_version = result.compiler_version,
                      .dependencies = blob_of(encode(*result.dependencies)),
                      .compile_ms = result.compile_ms};
  for (const Output output : std::set{Output::ptx, result.target.output}) {
    if (result.artifact.image(output).empty()) continue;
    candidate.artifact = blob_of(encode(result.artifact.only(output)));
    additions.push_back(
        {result.key_for(output), {result.name, result.params, {result.target.arch, output}, {candidate}}});
  }
}

// Blobs first, so that no reader finds an entry whose result is still to come.
void publish(const Result& result, Cache& cache) {
  const StoredForm form(result);
  const Lock trims = cache.storage().hold_off_trims();
  for (const auto& [name, content] : form.blobs) cache.keep_content(content);
  for (const auto& [key, addition] : form.additions) {
    if (cache.merge_entry(key, addition)) continue;
    // With no locks, a race here costs a compile.
    if (Entry entry = cache.read_entry(key).value_or(Entry{}); entry.merge(addition)) cache.write_entry(key, entry);
  }
}

}  // namespace gpukern
