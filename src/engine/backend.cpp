#include "engine/backend.h"

#include "engine/remote_cache.h"
#include "store/upkeep.h"

namespace gpukern {
namespace {

std::unique_ptr<Upkeep> upkeep_for(const Settings& settings, DiskStorage& storage) {
  if (!settings.may_write() || storage.folder().empty()) return nullptr;
  return std::make_unique<Upkeep>(storage, settings.max_bytes,
                                  settings.must_store ? Upkeep::OwnResults::pinned : Upkeep::OwnResults::expendable);
}

std::shared_ptr<RemoteCache> remote_for(const Settings& settings, Warnings& warnings) {
  return settings.remote.empty() || settings.no_cache ? nullptr : std::make_shared<RemoteCache>(settings, warnings);
}

}  // namespace

Backend::Backend(Settings chosen, Warnings::Listener listener)
    : settings(std::move(chosen)),
      warnings(std::move(listener)),
      upkeep(upkeep_for(settings, storage)),
      remote(remote_for(settings, warnings)) {}

Backend::~Backend() = default;

}  // namespace gpukern
