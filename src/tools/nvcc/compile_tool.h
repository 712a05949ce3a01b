#pragma once

#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/tool.h"
#include "tools/nvcc/actions.h"
#include "tools/nvcc/compiler.h"

namespace gpukern::nvcc {

// The tool for kCompileTool, with one host compiler.
class CompileTool : public Tool {
 public:
  // The arguments are those of a Compiler.
  CompileTool(const std::vector<std::string>& places, std::string host_compiler, WorkerPool& workers, Cache& cache,
              Warnings& warnings)
      : compiler_(places, std::move(host_compiler), workers, cache, warnings) {}

  Toolchains& toolchains() override { return compiler_; }
  Keys keys_of(const Action& action) const override { return nvcc::keys_of(action); }
  bool gets_standard_headers() const override { return false; }
  Outcome run(const Action& action, const Roots& roots, const Toolchain& toolchain) override {
    return compiler_.compile(action, roots, toolchain);
  }
  Description describe(const Action& action) const override;
  Review review(const Action& action, const Roots& roots, const Outcome& outcome) const override;

 private:
  Compiler compiler_;
};

// Has a tool for each host compiler that is asked for. The arguments must outlive it. It is safe to call from many
// threads.
class CompileTools {
 public:
  // `host_compiler` is the user's setting, or empty. It overrules an action's own choice, which overrules NVCC_CCBIN.
  CompileTools(const std::vector<std::string>& places, const std::string& host_compiler, WorkerPool& workers,
               Cache& cache, Warnings& warnings)
      : places_(places), host_compiler_(host_compiler), workers_(workers), cache_(cache), warnings_(warnings) {}

  CompileTool& tool_for(const Action& action);

 private:
  const std::vector<std::string>& places_;
  const std::string& host_compiler_;
  WorkerPool& workers_;
  Cache& cache_;
  Warnings& warnings_;
  std::mutex mutex_;
  std::map<std::string, CompileTool> tools_;
};

}  // namespace gpukern::nvcc
