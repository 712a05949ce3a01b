#include "engine/compiler.h"

#include <fmt/core.h>

#include <set>

#include "util/strings.h"

namespace gpukern {

Error cannot_build(Arch arch, Compiler& compiler) {
  std::vector<std::string> versions;
  std::set<int> numbers;
  for (const Toolchain* toolchain : compiler.toolchains()) {
    versions.push_back(toolchain->version());
    numbers.insert(toolchain->capabilities.archs.begin(), toolchain->capabilities.archs.end());
  }

  const std::string releases = releases_that_build(arch);
  if (releases.empty()) {
    std::vector<std::string> names;
    names.reserve(numbers.size());
    for (const int number : numbers) names.push_back(std::to_string(number));
    return {ErrorKind::input,
            fmt::format("unknown architecture {}: no NVRTC release is known to build it", arch.name()),
            names.empty() ? "name one such as 80 or 90a" : "this machine builds " + join(names, ", ")};
  }
  if (versions.empty()) return no_nvrtc();
  return {ErrorKind::machine,
          fmt::format("NVRTC {} cannot build architecture {}, which needs NVRTC {}", join(versions, " and "),
                      arch.name(), releases),
          releases.ends_with("12.9") ? kHowToGetCuda12 : "install such a release, or name one with --nvrtc"};
}

Error no_nvrtc() {
  return {ErrorKind::machine, "no usable NVRTC was found",
          "install the CUDA Toolkit or conda-forge's cuda-nvrtc, or name a libnvrtc.so with --nvrtc or GPUKERN_NVRTC"};
}

}  // namespace gpukern
