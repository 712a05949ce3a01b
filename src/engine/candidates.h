#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/result.h"
#include "engine/snapshot.h"
#include "engine/vetting.h"
#include "model/artifact.h"
#include "model/key.h"
#include "nvrtc/toolchain.h"
#include "store/cache.h"

namespace gpukern {

constexpr const char* kResultIsDamaged = "its cached result was removed or damaged";

// The candidate of an entry that holds now, or the reason why none does.
struct Selection {
  const Candidate* candidate = nullptr;
  Artifact artifact;
  std::string reason;
  std::shared_ptr<const Dependencies> dependencies;  // Of the candidate, or else of the nearest.
};

// A request, with all that follows from it on this machine.
struct Task {
  const Request& request;
  Keys keys;
  const Toolchain* toolchain;  // If null, the candidate of any compiler that is not too new counts.
  Roots roots;
};

// A cubin that had to be vetted comes with its PTX, if that is still stored.
Selection select_candidate(const Entry& entry, const Task& task, const Cache& cache, Snapshot& snapshot,
                           Vetting& vetting);

// The PTX under `ptx_key` that has the same inputs as `cubin`; empty if there is none.
std::string ptx_beside(const Candidate& cubin, const Digest& ptx_key, const Cache& cache);

// A candidate's default_includes.
Digest digest_of_default_includes(const Roots& roots);

}  // namespace gpukern
