#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/diagnostics.h"
#include "model/compilation.h"
#include "model/roots.h"

namespace gpukern {

enum class Status { compiled, hit, miss, failed };

std::string_view name_of(Status status);

// What became of one request.
struct Result {
  std::string name;
  Params params;
  Target target;
  Digest key;
  Digest ptx_key;  // Of the PTX that has come with a cubin; see Settings::cubins_with_ptx.

  Status status = Status::miss;
  std::string reason;              // Why it was no hit.
  bool is_uncacheable = false;     // It will never be one.
  std::optional<Failure> failure;  // Set if it failed. A kernel that is over its budget still has its artifact.

  Digest compiler;  // These two are as in a Candidate.
  Digest default_includes;
  std::string compiler_version;  // Empty for a miss on a machine with no compiler.
  std::uint32_t compile_ms = 0;  // For a hit, what the compile once took.
  Artifact artifact;
  // What the driver needs beside the artifact's PTX; see spec/assembler_options.h. An old bundle may not tell.
  std::optional<std::string> assembler_options;
  std::vector<Diagnostic> diagnostics;

  std::shared_ptr<const Dependencies> dependencies;  // For a miss, those of the nearest candidate, if there is one.
  Roots roots;
  std::vector<std::string> sources;  // The files that the request's text came from.

  bool has_image() const { return status == Status::hit || status == Status::compiled; }
  const std::string& image() const { return artifact.image(target.output); }

  const Digest& key_for(Output output) const { return output == target.output ? key : ptx_key; }

  // By its symbol, a name expression, or its name in the source. Throws an input error unless that is one kernel.
  const Kernel& kernel_called(const std::string& wanted) const;

  // "kernel for sm_80: compiled in 85 ms (tile.cuh changed)".
  std::string outcome(bool with_reason) const;

  // "buckets[W=4] for sm_80".
  std::string label() const;

  // The compiler's log, in the user's files and lines.
  std::string log() const;

  // Throws unless there is an image, with all that there is to say about why not.
  void require_image() const;
};

}  // namespace gpukern
