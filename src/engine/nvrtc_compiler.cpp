#include "engine/nvrtc_compiler.h"

#include <algorithm>

#include "nvrtc/supplements.h"
#include "util/files.h"

namespace gpukern {

std::vector<const Toolchain*> NvrtcCompiler::toolchains() {
  const std::lock_guard lock(mutex_);
  while (find_another()) {
  }
  std::vector<const Toolchain*> all;
  all.reserve(found_.size());
  for (const Toolchain& toolchain : found_) all.push_back(&toolchain);
  return all;
}

const Toolchain* NvrtcCompiler::toolchain_for(Arch arch, int newest_release) {
  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < found_.size() || find_another(); ++i) {
    if (found_[i].supports(arch) && release_number(found_[i].version()) <= newest_release) return &found_[i];
  }
  return nullptr;
}

Compilation NvrtcCompiler::compile(const Request& request, const Roots& roots, const Toolchain& toolchain) {
  return compile_with_supplements(request, toolchain,
                                  [&](const Request& attempt) { return pool_.compile(attempt, roots, toolchain); });
}

bool NvrtcCompiler::find_another() {
  if (refusal_) throw Error(*refusal_);
  while (const auto library = search_.next()) {
    try {
      Installation installation = Installation::examine(*library);
      const auto is_same = [&](const Toolchain& known) { return known.installation.identity == installation.identity; };
      if (std::ranges::any_of(found_, is_same)) continue;
      Capabilities capabilities = capabilities_of(installation);
      found_.push_back({std::move(installation), std::move(capabilities)});
      return true;
    } catch (const Error& error) {
      // Without the worker, passing over this one would end in blaming NVRTC.
      if (search_.places_were_named() || !is_regular_file(worker_program())) {
        refusal_ = error;
        throw;
      }
      warnings_.warn("passing over an NVRTC: " + error.cause_and_fix());
    }
  }
  return false;
}

Capabilities NvrtcCompiler::capabilities_of(const Installation& installation) {
  const Digest note = digest_of_fields("capabilities", GPUKERN_VERSION, installation.identity);
  if (auto known = cache_.read_note<Capabilities>(note)) return std::move(*known);
  Capabilities capabilities = pool_.probe(installation);
  // A failed self-test may be this machine's fault alone, and others may share the cache.
  if (capabilities.observable) cache_.write_note(note, capabilities);
  return capabilities;
}

}  // namespace gpukern
