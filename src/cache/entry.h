// The records that a cache keeps under a key.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "base/action.h"
#include "base/digest.h"
#include "base/target.h"

namespace gpukern {

// One run of an action. It is a hit for the same toolchain, as long as its dependencies hold.
struct Candidate {
  Digest toolchain;               // This is the toolchain's identity.
  Digest default_includes;        // This covers the default include folders, as the tool saw them.
  std::string toolchain_version;  // This is for people, and for a machine that has no toolchain.
  Digest dependencies;            // This names a blob, which the variants of a kernel usually share.
  Digest output;                  // This names a blob.
  std::uint32_t compile_ms = 0;

  // Returns whether both runs had the same toolchain, default include folders and dependencies.
  bool has_same_conditions(const Candidate& other) const {
    return toolchain == other.toolchain && default_includes == other.default_includes &&
           dependencies == other.dependencies;
  }

  static auto fields(auto& self) {
    return std::tie(self.toolchain, self.default_includes, self.toolchain_version, self.dependencies, self.output,
                    self.compile_ms);
  }
};

// What a key leads to.
struct Entry {
  // Listings show these. They come from the action that last added a candidate.
  std::string name;
  Params params;
  Target target;

  std::vector<Candidate> candidates;  // The newest comes first.

  // Returns the candidate that has the same inputs as `like`, or null if there is none.
  const Candidate* find(const Candidate& like) const;

  // Returns whether a candidate here has the same inputs and the same output as `candidate`.
  bool has(const Candidate& candidate) const;

  // Puts `candidate` first, in place of any for the same inputs. The oldest goes when there are too many.
  void add(const Candidate& candidate);

  // Adds the candidates of `newer` that this entry lacks, and returns whether there were any. If so, it also takes the
  // name, parameters and target of `newer`.
  bool merge(const Entry& newer);

  static auto fields(auto& self) { return std::tie(self.name, self.params, self.target, self.candidates); }
};

// The outputs of one run, in the form in which a cache keeps them.
struct StoredForm {
  struct Addition {
    Digest key;
    Entry entry;  // It has one candidate.
  };

  std::vector<Addition> additions;      // There is one for each output, and the by-products come first.
  std::map<Digest, std::string> blobs;  // This has the content of each blob that the additions name.
};

}  // namespace gpukern
