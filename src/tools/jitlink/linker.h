#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/action.h"
#include "base/outcome.h"
#include "base/toolchain.h"
#include "base/warnings.h"
#include "cache/cache.h"
#include "exec/pool.h"
#include "tools/cuda/cubin_file.h"
#include "tools/cuda/toolchains.h"

namespace gpukern::jitlink {

constexpr const char* kHowToReinstall = "reinstall nvJitLink, or name another with --nvjitlink";

constexpr CudaProgram kNvJitLink{
    .name = "nvJitLink",
    .option = "--nvjitlink",
    .how_to_install =
        "install the CUDA Toolkit or conda-forge's libnvjitlink, or name a libnvJitLink.so "
        "with --nvjitlink or GPUKERN_NVJITLINK"};

// What only the loaded library can tell. The cache keeps it as a note for each toolchain's identity.
struct Capabilities {
  int release = 0;
  std::vector<int> archs;

  static auto fields(auto& self) { return std::tie(self.release, self.archs); }
};

// Returns the toolchain of the library at `path`, without its release and its architectures.
Toolchain toolchain_of(const std::string& path, const std::string& build_id);

// Returns the path of the device runtime that is installed beside the toolchain, if there is one.
std::optional<std::string> device_runtime_of(const Toolchain& toolchain);

// The nvJitLink libraries of this machine. It finds them as they are needed, and runs them in workers. It notes in the
// cache what each can do, so that a hit starts no worker.
class Linker : public SearchedToolchains {
 public:
  // The first two arguments are those of ToolkitSearch::for_nvjitlink().
  Linker(const std::vector<std::string>& places, const std::vector<std::string>& nvrtc, WorkerPool& workers,
         Cache& cache, Warnings& warnings)
      : SearchedToolchains(kNvJitLink, ToolkitSearch::for_nvjitlink(places, nvrtc), warnings),
        workers_(workers),
        cache_(cache) {}

  // Returns the linker for code that compilers of up to `compiler_release` have made, or null if none builds `arch`. A
  // linker cannot read what a later release made, so this prefers the compilers' own release, and then a later one.
  const Toolchain* find_after(int compiler_release, Arch arch, int newest_release);

  // Links, and behaves as Tool::run() does. A failure has its cause, and calls the inputs by the action's names.
  Outcome link(const Action& action, const Toolchain& toolchain);

 protected:
  std::optional<Toolchain> toolchain_at(const std::string& path) override;

 private:
  Outcome run_in_worker(const Action& action, const Toolchain& toolchain);
  std::vector<CubinSymbols> symbols_of_inputs(const Action& action, const Toolchain& toolchain);

  WorkerPool& workers_;
  Cache& cache_;
};

}  // namespace gpukern::jitlink
