#pragma once

#include <utility>

#include "engine/engine.h"
#include "engine/nvrtc_compiler.h"
#include "store/disk_storage.h"

namespace gpukern {

// An engine with the real disk and the real NVRTC behind its seams. Making one touches neither.
struct Backend {
  Backend(Settings chosen, Warnings::Listener listener) : settings(std::move(chosen)), warnings(std::move(listener)) {}

  const Settings settings;
  Warnings warnings;
  RealFileSystem files;
  DiskStorage storage{settings.no_cache ? "" : settings.cache_folder};
  Cache cache{storage, settings.may_write() ? Cache::Notes::kept : Cache::Notes::dropped};
  NvrtcCompiler compiler{settings, cache, warnings};
  Engine engine{settings, compiler, cache, files, warnings};
};

}  // namespace gpukern
