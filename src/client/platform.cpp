#include "client/platform.h"

#include <algorithm>
#include <tuple>

#include "engine/targets.h"
#include "nvrtc/toolchain.h"

namespace gpukern {

bool Platform::can_run(Target target) const { return runs_on(target, arch); }

int Platform::newest_compiler_for(Output output) const {
  return output == Output::ptx ? driver_release : driver_release / 1000 * 1000 + 990;
}

std::vector<Target> Platform::runnable_targets() const {
  std::vector<Target> targets;
  for (int number = 50; number <= arch.number; ++number) {
    for (const char suffix : {'\0', 'a', 'f'}) {
      const bool is_known = (number == arch.number && suffix == 0) || !releases_that_build({number, suffix}).empty();
      for (const Output output : {Output::ptx, Output::cubin}) {
        if (is_known && can_run({{number, suffix}, output})) targets.push_back({{number, suffix}, output});
      }
    }
  }
  std::ranges::sort(targets, is_better);
  return targets;
}

bool is_better(Target a, Target b) {
  const auto merit = [](Target target) {
    return std::tuple(target.output == Output::cubin, target.arch.number, target.arch.suffix == 'a',
                      target.arch.suffix == 'f');
  };
  return merit(a) > merit(b);
}

}  // namespace gpukern
