#include "engine/remote_cache.h"

#include <fmt/core.h>

#include "engine/publish.h"
#include "remote/http_storage.h"
#include "store/disk_storage.h"
#include "util/files.h"

namespace gpukern {
namespace {

constexpr const char* kTopic = "broken remote";

std::unique_ptr<Storage> storage_for(const Settings& settings, Warnings& warnings) {
  const auto complain = [&settings, &warnings](const std::string& reason) {
    warnings.warn_about(kTopic, fmt::format("cannot read the remote {}: {}", settings.remote, reason));
  };
  // A server that has answered a GET is alive, and `warm` would fail for giving up on its PUT.
  const Timeouts timeouts{settings.remote_timeout, settings.remote_timeout * (settings.must_store ? 10 : 1)};
  if (is_remote_url(settings.remote))
    return std::make_unique<HttpStorage>(Endpoint::of(settings.remote), timeouts, complain);
  if (!settings.push && !is_folder(settings.remote)) complain("there is no such folder");
  return std::make_unique<DiskStorage>(settings.remote);
}

}  // namespace

RemoteCache::RemoteCache(const Settings& settings, Warnings& warnings)
    : settings_(settings), warnings_(warnings), storage_(storage_for(settings, warnings)) {}

void RemoteCache::push(const Result& result) {
  if (!settings_.push || !settings_.may_write() || !push_failure().empty()) return;
  try {
    publish(result, cache_);
    // A sign-in page, say, answers every request with success.
    if (!cache_.read_entry(result.key)) throw Error(ErrorKind::machine, "what was sent cannot be read back");
  } catch (const Error& error) {
    const std::string failure = fmt::format("cannot push to the remote {}: {}", settings_.remote, error.cause());
    warnings_.warn_about(kTopic, failure);
    const std::lock_guard lock(mutex_);
    push_failure_ = failure;
  }
}

void RemoteCache::confirm_pushed() const {
  if (const std::string failure = push_failure(); !failure.empty())
    throw Error(ErrorKind::machine, failure,
                "the results are in the local cache, so run this again once that is mended");
}

std::string RemoteCache::push_failure() const {
  const std::lock_guard lock(mutex_);
  return push_failure_;
}

}  // namespace gpukern
