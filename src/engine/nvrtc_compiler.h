#pragma once

#include <deque>
#include <mutex>

#include "engine/compiler.h"
#include "engine/settings.h"
#include "engine/warnings.h"
#include "nvrtc/search.h"
#include "pool/pool.h"
#include "store/cache.h"

namespace gpukern {

// Finds NVRTC libraries as they are needed, and runs them in workers. What each can do is noted in the cache, so a hit
// starts no worker.
class NvrtcCompiler : public Compiler {
 public:
  NvrtcCompiler(const Settings& settings, Cache& cache, Warnings& warnings)
      : cache_(cache),
        warnings_(warnings),
        pool_(settings.limits, settings.jobs, settings.workers),
        search_(settings.nvrtc) {}

  std::vector<const Toolchain*> toolchains() override;
  const Toolchain* toolchain_for(Arch arch, int newest_release) override;
  Compilation compile(const Request& request, const Roots& roots, const Toolchain& toolchain) override;

 private:
  bool find_another();
  Capabilities capabilities_of(const Installation& installation);

  Cache& cache_;
  Warnings& warnings_;
  Pool pool_;

  std::mutex mutex_;
  LibrarySearch search_;
  std::deque<Toolchain> found_;
  std::optional<Error> refusal_;  // A named NVRTC cannot be used, so none after it may stand in.
};

}  // namespace gpukern
