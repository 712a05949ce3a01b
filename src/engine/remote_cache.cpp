#include "engine/remote_cache.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>

#include "remote/http_storage.h"
#include "store/disk_storage.h"
#include "store/ledger.h"
#include "util/parallel.h"

namespace gpukern {
namespace {

constexpr const char* kTopic = "broken remote";

// Why the remote's folder cannot serve; empty if it can. A push makes one that is missing.
std::string fault_of_folder(const Settings& settings) {
  struct stat status{};
  if (::stat(settings.remote.c_str(), &status) == 0) {
    return S_ISDIR(status.st_mode)
               ? ""
               : "it is a file; name a folder or a URL, or import a bundle with `gpukern warm FILE`";
  }
  if (errno != ENOENT) return last_system_error();
  return settings.push ? "" : "there is no such folder";
}

std::unique_ptr<Storage> storage_for(const Settings& settings, Warnings& warnings) {
  const auto complain = [&settings, &warnings](const std::string& reason) {
    warnings.warn_about(kTopic, fmt::format("cannot read the remote {}: {}", settings.remote, reason));
  };
  if (!is_remote_url(settings.remote)) {
    if (const std::string fault = fault_of_folder(settings); !fault.empty()) complain(fault);
    return std::make_unique<DiskStorage>(settings.remote);
  }
  Endpoint endpoint = Endpoint::of(settings.remote, settings.allow_http_token);
  // A pusher must read what is there now, and not what a proxy has kept.
  if (settings.push) endpoint.headers.emplace_back("Cache-Control: no-cache");
  // A server that has answered a GET is alive, and `warm` would fail for giving up on its PUT.
  const Timeouts timeouts{settings.remote_timeout, settings.remote_timeout * (settings.must_store ? 10 : 1)};
  return std::make_unique<HttpStorage>(std::move(endpoint), timeouts, complain);
}

}  // namespace

RemoteCache::RemoteCache(const Settings& settings, Warnings& warnings)
    : settings_(settings), warnings_(warnings), storage_(storage_for(settings, warnings)) {
  if (!is_pushing() || is_remote_url(settings.remote)) return;
  if (const std::string fault = fault_of_folder(settings); !fault.empty()) fail(fault);
}

void RemoteCache::push(const Result& result) {
  if (!is_pushing()) return;
  try {
    const StoredForm form(result);
    for (const Addition& addition : form.additions) send(addition, form.blobs);
    if (settings_.must_store) {
      remember(form);
    } else {
      confirm(form.additions);
    }
  } catch (const Error& error) {
    fail(error.cause());
  }
}

void RemoteCache::note_pulled(const Result& result) {
  if (settings_.must_store && is_pushing()) remember(StoredForm(result));
}

void RemoteCache::confirm_pushed() {
  try {
    if (is_pushing()) confirm(to_confirm_);
  } catch (const Error& error) {
    fail(error.cause());
  }
  if (push_failure_.empty()) return;
  throw Error(ErrorKind::machine, push_failure_,
              "the results are in the local cache, so run this again once that is mended");
}

bool RemoteCache::is_pushing() const {
  const std::lock_guard lock(mutex_);
  return settings_.push && settings_.may_write() && push_failure_.empty();
}

void RemoteCache::remember(const StoredForm& form) {
  const std::lock_guard lock(mutex_);
  to_confirm_.insert(to_confirm_.end(), form.additions.begin(), form.additions.end());
}

// Blobs first, so that no reader finds an entry whose result is still to come.
void RemoteCache::send(const Addition& addition, const std::map<Digest, std::string>& blobs) {
  const Lock trims = storage_->hold_off_trims();
  const Candidate& candidate = addition.entry.candidates.front();
  const bool is_new = !cache_.read_entry(addition.key).value_or(Entry{}).has(candidate);
  for (const Digest& name : {candidate.dependencies, candidate.artifact}) send_blob(name, blobs.at(name), is_new);
  if (is_new) push_entry(cache_, addition.key, addition.entry);

  // A folder may also be somebody's cache, with an order of use and a size limit.
  if (auto* const folder = dynamic_cast<DiskStorage*>(storage_.get())) {
    folder->touch(Shelf::entries, addition.key);
    if (const std::int64_t growth = folder->take_growth(); growth != 0)
      Ledger(folder->folder()).append({.bytes = growth});
  }
}

void RemoteCache::send_blob(const Digest& name, const std::string& content, bool is_for_new_entry) {
  std::shared_ptr<KnownBlob> blob;
  {
    const std::lock_guard lock(mutex_);
    blob = known_blobs_.try_emplace(name, std::make_shared<KnownBlob>()).first->second;
  }
  const std::lock_guard lock(blob->mutex);
  // A bucket expires each file by its own age, so a new entry must not rely on an old blob.
  const auto is_too_old = [&] {
    return is_for_new_entry && blob->written < FileTime::clock::now() - std::chrono::hours(24);
  };
  if (is_too_old()) blob->written = storage_->written_at(Shelf::blobs, name).value_or(FileTime());
  if (is_too_old() || !(blob->is_intact || cache_.is_intact(Shelf::blobs, name))) {
    cache_.write_content(content);
    blob->written = FileTime::clock::now();
    // A blob that is absent may have met a trim, and is sent again at the end.
    const auto stored = settings_.must_store ? storage_->get(Shelf::blobs, name) : std::nullopt;
    if (stored && !is_sealed(Shelf::blobs, name, *stored)) {
      throw Error(ErrorKind::machine, "what was sent reads back damaged, so check the server's disk and any proxy");
    }
  }
  blob->is_intact = true;
}

void RemoteCache::send_again(const Addition& addition) {
  DiskStorage local(settings_.cache_folder);
  const Candidate& candidate = addition.entry.candidates.front();
  std::map<Digest, std::string> blobs;
  for (const Digest& name : {candidate.dependencies, candidate.artifact}) {
    auto content = Cache(local, Cache::Notes::dropped).read_content(name);
    if (!content) throw Error(ErrorKind::machine, addition.entry.name + " has gone from it, and from the local cache");
    blobs.emplace(name, std::move(*content));
  }
  send(addition, blobs);
}

// Another pusher's result for the same inputs is as good.
bool RemoteCache::has(const Addition& addition) const {
  for (const Cache* const source : {&cache_, &cache_with_logs_}) {
    const Entry entry = source->read_entry(addition.key).value_or(Entry{});
    if (const Candidate* const found = entry.find(addition.entry.candidates.front())) {
      return storage_->written_at(Shelf::blobs, found->dependencies) &&
             storage_->written_at(Shelf::blobs, found->artifact);
    }
  }
  return false;
}

void RemoteCache::confirm(const std::vector<Addition>& additions) {
  for (int rounds_left = 3;; --rounds_left) {
    std::vector<const Addition*> lost;
    parallel_for(additions.size(), kLookUpsAtOnce, [&](std::size_t index) {
      if (has(additions[index])) return;
      const std::lock_guard lock(mutex_);
      lost.push_back(&additions[index]);
      known_blobs_.clear();
    });
    if (lost.empty()) return;
    if (rounds_left == 0) {
      throw Error(ErrorKind::machine,
                  "what was sent cannot be read back, as when a trim's limit leaves no room for it, or a proxy's "
                  "sign-in page answers in the server's place");
    }
    parallel_for(lost.size(), kLookUpsAtOnce, [&](std::size_t index) { send_again(*lost[index]); });
  }
}

void RemoteCache::fail(const std::string& reason) {
  const std::string failure = fmt::format("cannot push to the remote {}: {}", settings_.remote, reason);
  warnings_.warn_about(kTopic, failure);
  const std::lock_guard lock(mutex_);
  if (push_failure_.empty()) push_failure_ = failure;
}

}  // namespace gpukern
