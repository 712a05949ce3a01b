#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/outcome.h"
#include "bundle/format.h"

namespace gpukern {

// Gathers images into a bundle. The order of adding makes no difference to its bytes.
class BundleWriter {
 public:
  // Adds one image of a variant. It is safe to call from many threads. Throws an input error if the bundle would pass
  // kMaxBundledBytes, or if a different image was added for the same name, values and target.
  void add(const std::string& name, const Params& params, const std::vector<DeclaredType>& types, Target target,
           const Provenance& provenance, const Output& output, const Dependencies& dependencies,
           const std::optional<std::string>& assembler_options);

  // Adds a TuningInfo to a variant that has been added. Two for one architecture are merged.
  void add_tuning_info(const std::string& name, const Params& params, const TuningInfo& tuning_info);

  // Returns how many variants there are, without the units of links.
  std::size_t variants() const;

  // Returns the content of the bundle's file.
  std::string bytes() const;

 private:
  struct Added {
    BundledImage image;
    std::string details;  // These become a blob once it is known whether the assembler's options must follow them.
    std::optional<std::string> assembler_options;
  };

  struct Records {
    std::vector<BundledVariant> variants;
    std::map<Digest, std::string> details;
  };

  Records records() const;
  Digest add_blob(std::string content);
  std::vector<TuningInfo> tuning_infos_of(const BundledVariant& variant) const;

  std::mutex mutex_;
  std::map<std::tuple<std::string, Params, std::vector<DeclaredType>>, std::map<Target, Added>> variants_;
  std::map<std::pair<std::string, Params>, std::map<int, TuningInfo>> tuning_infos_;
  std::map<Digest, std::string> blobs_;
  std::uint64_t size_ = 0;
};

}  // namespace gpukern
