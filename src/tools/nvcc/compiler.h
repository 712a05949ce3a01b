#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/action.h"
#include "base/outcome.h"
#include "base/roots.h"
#include "base/warnings.h"
#include "cache/cache.h"
#include "exec/pool.h"
#include "tools/cuda/toolchains.h"
#include "tools/nvcc/installation.h"

namespace gpukern::nvcc {

// The nvcc programs of this machine, each with one host compiler. It finds them as they are needed, and runs them in
// workers. It notes in the cache what each is made of, so that a hit starts neither program.
class Compiler : public SearchedToolchains {
 public:
  // If there are `places`, which are programs or toolkit folders, it looks nowhere else. `host_compiler` is a value of
  // -ccbin, or empty.
  Compiler(const std::vector<std::string>& places, std::string host_compiler, WorkerPool& workers, Cache& cache,
           Warnings& warnings);

  std::string_view other_parts() const override { return " or of its host compiler"; }
  Error none_found() const override;

  // Runs nvcc, and behaves as Tool::run() does.
  Outcome compile(const Action& action, const Roots& roots, const Toolchain& toolchain);

 protected:
  std::optional<Toolchain> toolchain_at(const std::string& path) override;
  bool has_named_helper() const override { return !host_compiler_.empty(); }

 private:
  Survey survey_of(const Setup& setup);

  std::string host_compiler_;
  WorkerPool& workers_;
  Cache& cache_;
  std::atomic<bool> lacks_host_compiler_ = false;

  std::mutex mutex_;
  std::map<std::string, std::pair<Setup, Survey>> installations_;  // By the path of nvcc.
};

}  // namespace gpukern::nvcc
