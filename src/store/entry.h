#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "model/origin.h"
#include "model/target.h"
#include "util/digest.h"

namespace gpukern {

// One compile of a request. It is a hit for the same compiler, as long as its dependencies hold.
struct Candidate {
  Digest compiler;               // The build ids of NVRTC and its builtins.
  Digest default_includes;       // The default include folders, as the compiler saw them.
  std::string compiler_version;  // For people.
  Digest dependencies;           // A blob, which the variants of a family usually share.
  Digest artifact;               // A blob.
  std::uint32_t compile_ms = 0;

  bool has_inputs_of(const Candidate& other) const {
    return compiler == other.compiler && default_includes == other.default_includes &&
           dependencies == other.dependencies;
  }

  static auto fields(auto& self) {
    return std::tie(self.compiler, self.default_includes, self.compiler_version, self.dependencies, self.artifact,
                    self.compile_ms);
  }
};

// What a key leads to.
struct Entry {
  // Of the request that stored it last, for listings.
  std::string name;
  Params params;
  Target target;

  std::vector<Candidate> candidates;  // The newest first.

  // The candidate that has the inputs of `like`, or null.
  const Candidate* find(const Candidate& like) const;

  // Whether there is one with the inputs and the artifact of `candidate`.
  bool has(const Candidate& candidate) const;

  // Puts `candidate` first, in place of any for the same inputs. The oldest goes when there are too many.
  void add(const Candidate& candidate);

  // Adds the candidates of `newer` that this lacks, and then takes its labels. Returns whether there were any.
  bool merge(const Entry& newer);

  static auto fields(auto& self) { return std::tie(self.name, self.params, self.target, self.candidates); }
};

}  // namespace gpukern
