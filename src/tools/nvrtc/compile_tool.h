#pragma once

#include <string>

#include "base/action.h"
#include "base/outcome.h"
#include "base/roots.h"
#include "base/tool.h"
#include "base/toolchain.h"
#include "tools/cuda/facts.h"
#include "tools/nvrtc/actions.h"
#include "tools/nvrtc/compiler.h"
#include "tools/nvrtc/first_release.h"

namespace gpukern::nvrtc {

// The tool for kCompileTool. It gives a program what nvcc always has, and advises on failures.
class CompileTool : public Tool {
 public:
  CompileTool(Compiler& compiler, Vetting& vetting) : compiler_(compiler), vetting_(vetting) {}

  Toolchains& toolchains() override { return compiler_; }
  Keys keys_of(const Action& action) const override { return nvrtc::keys_of(action); }
  Outcome run(const Action& action, const Roots& roots, const Toolchain& toolchain) override;
  Description describe(const Action& action) const override { return describe_compile(action); }
  Review review(const Action& action, const Roots& roots, const Outcome& outcome) const override;
  std::string vet(const Action& action, const Roots& roots, const Toolchain* toolchain, int release,
                  Outcome& outcome) override;

 private:
  Compiler& compiler_;
  Vetting& vetting_;
};

}  // namespace gpukern::nvrtc
