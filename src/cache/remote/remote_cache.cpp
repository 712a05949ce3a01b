#include "cache/remote/remote_cache.h"

#include <fmt/core.h>

#include <chrono>

#include "base/threads.h"
#include "cache/local/disk_storage.h"
#include "cache/remote/remotes.h"

namespace gpukern {
namespace {

constexpr const char* kTopic = "broken remote";

void warn_of_unreadable(Warnings& warnings, const CacheSettings& settings, const std::string& reason) {
  warnings.warn_about(kTopic, fmt::format("cannot read the remote {}: {}", settings.remote, reason));
}

}  // namespace

// A server that has answered a GET is alive, so a thorough push does not give up on its PUT as quickly.
RemoteCache::RemoteCache(const CacheSettings& settings, Care care, Warnings& warnings)
    : settings_(settings),
      care_(care),
      warnings_(warnings),
      storage_(open_remote({settings, settings.remote_timeout * (care == Care::thorough ? 10 : 1),
                            std::bind_front(warn_of_unreadable, std::ref(warnings), std::cref(settings))})) {
  const std::string fault = fault_of_remote(settings);
  if (fault.empty()) return;
  warn_of_unreadable(warnings, settings, fault);
  if (is_pushing()) fail(fault);
}

void RemoteCache::push(const StoredForm& form) try {
  for (const Addition& addition : form.additions) send(addition, form.blobs);
} catch (const Error& error) {
  fail(error.cause());
}

void RemoteCache::confirm(const std::vector<Addition>& additions) try {
  send_until_kept(additions);
} catch (const Error& error) {
  fail(error.cause());
}

std::string RemoteCache::push_failure() const {
  const std::lock_guard lock(mutex_);
  return push_failure_;
}

bool RemoteCache::is_pushing() const {
  const std::lock_guard lock(mutex_);
  return settings_.push && settings_.may_write() && push_failure_.empty();
}

// Blobs go first, so that no reader finds an entry whose output is still to come.
void RemoteCache::send(const Addition& addition, const std::map<Digest, std::string>& blobs) {
  const Lock trims = storage_->hold_off_trims();
  const Candidate& candidate = addition.entry.candidates.front();
  const bool is_new = !cache_.read_entry(addition.key).value_or(Entry{}).has(candidate);
  for (const Digest& name : {candidate.dependencies, candidate.output}) send_blob(name, blobs.at(name), is_new);
  if (is_new) push_entry(cache_, addition.key, addition.entry);
  storage_->note_push(addition.key);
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
  if (is_too_old()) blob->written = storage_->written_at(Section::blobs, name).value_or(FileTime());
  if (is_too_old() || !(blob->is_intact || cache_.is_intact(Section::blobs, name))) {
    cache_.write_content(content);
    blob->written = FileTime::clock::now();
    // A blob that is absent may have met a trim, and is sent again at the end.
    const auto stored = care_ == Care::thorough ? storage_->get(Section::blobs, name) : std::nullopt;
    if (stored && !is_sealed(Section::blobs, name, *stored)) {
      throw Error(ErrorKind::machine, "what was sent reads back damaged, so check the server's disk and any proxy");
    }
  }
  blob->is_intact = true;
}

void RemoteCache::send_again(const Addition& addition) {
  DiskStorage local(settings_.cache_folder);
  const Candidate& candidate = addition.entry.candidates.front();
  std::map<Digest, std::string> blobs;
  for (const Digest& name : {candidate.dependencies, candidate.output}) {
    auto content = Cache(local, Cache::Notes::dropped).read_content(name);
    if (!content) throw Error(ErrorKind::machine, addition.entry.name + " has gone from it, and from the local cache");
    blobs.emplace(name, std::move(*content));
  }
  send(addition, blobs);
}

// Another pusher's output for the same inputs is as good.
bool RemoteCache::has(const Addition& addition) const {
  for (const Cache* const source : {&cache_, &cache_with_logs_}) {
    const Entry entry = source->read_entry(addition.key).value_or(Entry{});
    if (const Candidate* const found = entry.find(addition.entry.candidates.front())) {
      return storage_->written_at(Section::blobs, found->dependencies) &&
             storage_->written_at(Section::blobs, found->output);
    }
  }
  return false;
}

void RemoteCache::send_until_kept(const std::vector<Addition>& additions) {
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
