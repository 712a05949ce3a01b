#include "engine/loadable.h"

#include <fmt/core.h>

#include <string_view>
#include <utility>
#include <vector>

#include "nvrtc/fat_binary.h"
#include "util/strings.h"

namespace gpukern {

const std::string& assembler_options_of(const Result& result) {
  if (result.assembler_options) return *result.assembler_options;
  throw Error(ErrorKind::miss,
              fmt::format("the bundle was written by an earlier gpukern, and does not say whether the PTX of {} may "
                          "fuse its products and sums",
                          result.label()),
              "write the bundle again from its sources");
}

std::optional<std::string> ptx_with_its_options(const Result& result) {
  if (result.target.output != Output::ptx || result.image().empty()) return std::nullopt;
  std::vector<std::string> words;
  for (const std::string_view word : split(assembler_options_of(result), " ")) {
    // A module is loaded with no link after it, and the driver cannot run what it assembles as relocatable.
    if (word != "--compile-only" && word != "-c") words.emplace_back(word);
  }
  const std::string options = join(words, " ");
  if (options.empty()) return std::nullopt;
  return fat_binary_of_ptx(result.target.arch, result.image(), options);
}

Artifact loadable_artifact(const Result& result) {
  Artifact artifact = result.artifact;
  if (auto image = ptx_with_its_options(result)) artifact.ptx = std::move(*image);
  return artifact;
}

}  // namespace gpukern
