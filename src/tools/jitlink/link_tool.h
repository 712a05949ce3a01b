#pragma once

#include <functional>
#include <utility>

#include "base/tool.h"
#include "cache/cache.h"
#include "tools/jitlink/link.h"

namespace gpukern::jitlink {

// The tool for kLinkTool and kCallTool.
class LinkTool : public Tool {
 public:
  // A worker runs most links. A program's own is run by the library that the program has loaded.
  using Runner = std::function<Outcome(const Action&, const Toolchain&)>;

  LinkTool(Toolchains& toolchains, Cache& cache, Runner runner)
      : toolchains_(toolchains), cache_(cache), runner_(std::move(runner)) {}

  Toolchains& toolchains() override { return toolchains_; }
  Keys keys_of(const Action& action) const override { return jitlink::keys_of(action); }
  Outcome run(const Action& action, const Roots& roots, const Toolchain& toolchain) override;
  Description describe(const Action& action) const override;
  Review review(const Action& action, const Roots& roots, const Outcome& outcome) const override;

 private:
  Toolchains& toolchains_;
  Cache& cache_;
  Runner runner_;
};

// Notes each trail of a program's own link, which has succeeded. See start_of_trail().
void note_trails(Cache& cache, const Action& action, const Digest& toolchain);

inline bool is_known_trail(const Cache& cache, const Digest& trail) { return cache.read_note<bool>(trail).has_value(); }

}  // namespace gpukern::jitlink
