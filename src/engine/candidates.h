#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/snapshot.h"
#include "model/artifact.h"
#include "nvrtc/toolchain.h"
#include "store/cache.h"

namespace gpukern {

// The candidate of an entry that holds now, or the reason why none does.
struct Selection {
  const Candidate* candidate = nullptr;
  Artifact artifact;
  std::string reason;
  std::shared_ptr<const Dependencies> dependencies;  // Of the candidate, or else of the nearest.
};

// With a null toolchain, any compiler's candidate counts.
Selection select_candidate(const Entry& entry, const Toolchain* toolchain, const Roots& roots, const Cache& cache,
                           Snapshot& snapshot);

// A candidate's default_includes.
Digest digest_of_default_includes(const Roots& roots);

}  // namespace gpukern
