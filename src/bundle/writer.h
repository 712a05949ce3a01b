#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "bundle/format.h"
#include "model/artifact.h"
#include "model/dependencies.h"

namespace gpukern {

// Gathers images into a bundle. The order of adding makes no difference to its bytes.
class BundleWriter {
 public:
  // Safe to call from many threads. Throws an input error past the size limit, or if another image was added for the
  // same name, values and target.
  void add(const std::string& name, const Params& params, const std::vector<DeclaredType>& types, Target target,
           const Provenance& provenance, const Artifact& artifact, const Dependencies& dependencies);

  std::size_t variants() const { return variants_.size(); }
  std::string bytes() const;

 private:
  Digest add_blob(std::string content);

  std::mutex mutex_;
  std::map<std::tuple<std::string, Params, std::vector<DeclaredType>>, std::map<Target, BundledImage>> variants_;
  std::map<Digest, std::string> blobs_;
  std::uint64_t size_ = 0;
};

}  // namespace gpukern
