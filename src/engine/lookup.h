// Looks an action up in one cache, by finding the candidate of its key that holds on this machine.
#pragma once

#include "base/action.h"
#include "base/digest.h"
#include "base/roots.h"
#include "base/tool.h"
#include "base/toolchain.h"
#include "cache/cache.h"
#include "cache/dependencies/file_view.h"
#include "engine/action_result.h"

namespace gpukern {

constexpr const char* kResultIsDamaged = "its cached result was removed or damaged";

// An action, with all that follows from it on this machine.
struct Task {
  // Throws a machine error if the action demands a toolchain that is not here.
  Task(Tool& its_tool, const Action& its_action, FileView& its_files);

  Tool& tool;
  const Action& action;
  FileView& files;
  Keys keys;
  const Toolchain* toolchain;  // This is null if none here builds the target.
  Roots roots;
  Digest default_includes;  // This is as in a Candidate.
};

// What one look-up found.
struct Lookup {
  ActionResult result;      // It is a hit or a miss. A miss has no reason if the cache has no entry for the key.
  Digest dependencies;      // This names the blob of a hit's dependencies.
  bool was_vetted = false;  // The first release stored the hit. Stored again with its mark, it needs no second vetting.
};

// Looks the task's action up in `cache`. If `needs_by_products` is set, a candidate is a hit only with all of them.
Lookup look_up_in(const Cache& cache, const Task& task, bool needs_by_products);

}  // namespace gpukern
