#include "remote/http_storage.h"

#include <fmt/core.h>

#include <thread>

#include "store/disk_storage.h"
#include "util/error.h"

namespace gpukern {
namespace {

constexpr std::uint64_t kMostEntryBytes = 4 * kMebibyte;
constexpr std::uint64_t kMostBlobBytes = 128 * kMebibyte;

std::uint64_t most_bytes_on(Shelf shelf) { return shelf == Shelf::blobs ? kMostBlobBytes : kMostEntryBytes; }

bool is_success(long status) { return status / 100 == 2; }
bool is_redirect(long status) { return status / 100 == 3; }
bool is_refusal(long status) { return status == 401 || status == 403; }
bool may_pass(long status) { return status == 0 || status == 408 || status == 429 || (status >= 500 && status != 501); }

// Nothing of the server's words, which may repeat a credential.
std::string describe(const Reply& reply) {
  if (reply.status == 0) return reply.failure;
  const char* const hint = is_redirect(reply.status)  ? ", a redirect, which is not followed"
                           : is_refusal(reply.status) ? ", so check the credentials and what they allow"
                                                      : "";
  return fmt::format("it answered HTTP {}{}", reply.status, hint);
}

}  // namespace

std::optional<std::string> HttpStorage::get(Shelf shelf, const Digest& name) const {
  try {
    Reply reply = exchange(shelf, name, std::nullopt);
    if (is_success(reply.status)) return std::move(reply.body);
    // S3 answers 403 for an absent file to one who may not list the bucket, so other files may yet be readable.
    if (reply.status == 403) {
      complain_(describe(reply));
    } else if (reply.status != 404 && reply.status != 410) {
      client_.give_up(describe(reply));
    }
  } catch (const Error& error) {
    complain_(error.cause());
  }
  return std::nullopt;
}

void HttpStorage::put(Shelf shelf, const Digest& name, std::string_view bytes) {
  if (bytes.size() > most_bytes_on(shelf))
    throw Error(ErrorKind::machine, "a result is larger than " + format_bytes(most_bytes_on(shelf)));
  // Variants share blobs, which many threads would otherwise send at once.
  const auto upload = shelf == Shelf::blobs ? upload_of(name) : std::make_shared<Upload>();
  const std::lock_guard lock(upload->mutex);
  if (upload->is_done) return;
  const Reply reply = exchange(shelf, name, bytes);
  if (!is_success(reply.status)) throw Error(ErrorKind::machine, describe(reply));
  upload->is_done = true;
}

// The one that is under way, or else a new one.
std::shared_ptr<HttpStorage::Upload> HttpStorage::upload_of(const Digest& blob) {
  const std::lock_guard lock(mutex_);
  std::erase_if(uploads_, [](const auto& upload) { return upload.second.expired(); });
  std::shared_ptr<Upload> upload = uploads_[blob].lock();
  if (!upload) uploads_[blob] = upload = std::make_shared<Upload>();
  return upload;
}

Reply HttpStorage::exchange(Shelf shelf, const Digest& name, std::optional<std::string_view> upload) const {
  using namespace std::chrono_literals;
  const std::string path = fmt::format("{}/{}", kFormatFolder, stored_path(shelf, name));
  Reply reply = client_.request(path, upload, most_bytes_on(shelf));
  for (auto pause = 100ms; may_pass(reply.status) && pause <= 400ms; pause *= 4) {
    std::this_thread::sleep_for(pause);
    reply = client_.request(path, upload, most_bytes_on(shelf));
  }
  return reply;
}

}  // namespace gpukern
