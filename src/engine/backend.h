#pragma once

#include <memory>
#include <utility>

#include "engine/engine.h"
#include "engine/nvrtc_compiler.h"
#include "store/disk_storage.h"

namespace gpukern {

// An engine with the real disk and the real NVRTC behind its seams. Making one touches neither.
struct Backend {
  Backend(Settings chosen, Warnings::Listener listener);
  ~Backend();

  const Settings settings;
  Warnings warnings;
  RealFileSystem files;
  DiskStorage storage{settings.no_cache ? "" : settings.cache_folder, settings.cache_is_default&& settings.may_write()};
  Cache cache{storage, settings.may_write() ? Cache::Notes::kept : Cache::Notes::dropped};
  std::unique_ptr<Upkeep> upkeep;
  std::shared_ptr<RemoteCache> remote;
  NvrtcCompiler compiler{settings, cache, warnings};
  Engine engine{settings, compiler, cache, files, warnings, upkeep.get(), remote.get()};
};

}  // namespace gpukern
