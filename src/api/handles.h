// What the opaque handles of the C interface hold.
#pragma once

#include <gpukern/gpukern.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/fork.h"
#include "ops/client.h"
#include "ops/inspect.h"

// NOLINTBEGIN(readability-identifier-naming): the C interface names them.

struct gpukern_settings {
  gpukern::Settings settings = gpukern::Settings::from_environment();
  gpukern::ops::Client::Log log;
};

struct gpukern_bundle {
  std::shared_ptr<const gpukern::Bundle> bundle;
};

struct gpukern_listing {
  gpukern::ops::BundleListing images;
};

struct gpukern_batch {
  gpukern::ops::WarmOptions options;
};

// This also keeps the strings that a Result only works out when asked, since they must live as long as the handle.
struct gpukern_result {
  explicit gpukern_result(std::shared_ptr<const gpukern::Result> got) : result(std::move(got)) {}

  std::shared_ptr<const gpukern::Result> result;
  std::string arch = result->target.name();
  std::string key = result->keys.output.hex();
  std::string log = result->log();
};

struct gpukern_module {
  explicit gpukern_module(const std::shared_ptr<const gpukern::LoadedModule>& module)
      : loaded(module), result({module, &module->result()}) {}

  std::shared_ptr<const gpukern::LoadedModule> loaded;
  gpukern_result result;
};

struct gpukern_cache {
  struct State {
    explicit State(const gpukern_settings& chosen) : client(chosen.settings, chosen.log) {}

    gpukern::ops::Client client;
    std::mutex mutex;
    std::map<const gpukern::LoadedModule*, std::shared_ptr<const gpukern_module>> modules;
  };

  State& state() const { return states.get(settings); }

  gpukern_settings settings;
  gpukern::PerProcess<State> states;
};

struct gpukern_request {
  // A module that gpukern_load() gave for this request. It expires when it is unloaded or its cache is closed.
  struct Loaded {
    const gpukern_cache* cache;
    std::uint64_t context_id;
    std::weak_ptr<const gpukern_module> module;
  };

  // Returns the query for changing, and forgets the modules that were loaded for it.
  gpukern::Query& edit() {
    loaded.clear();
    return query;
  }

  gpukern::Query query;
  mutable std::mutex loaded_mutex;
  mutable std::vector<Loaded> loaded;
};

// NOLINTEND(readability-identifier-naming)

namespace gpukern::api {

// Returns the primary context of the device with this index, or the current one for GPUKERN_CURRENT_CONTEXT.
inline ContextHandle context_for(ops::Client& client, int device) {
  return device == GPUKERN_CURRENT_CONTEXT ? ContextHandle::current() : client.primary_context(device);
}

}  // namespace gpukern::api
