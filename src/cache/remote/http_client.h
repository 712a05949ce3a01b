#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"
#include "cache/remote/address.h"

namespace gpukern {

struct HttpRequest {
  std::string path;                        // Below the endpoint's URL.
  std::optional<std::string_view> upload;  // It is a PUT if there is one, and otherwise a GET.
  std::string header;                      // One more than the endpoint's, unless it is empty.
  std::uint64_t most_bytes = 0;            // Of the reply.
};

struct Reply {
  long status = 0;  // 0 if the connection broke.
  std::string body;
  std::string failure;  // Why it broke.

  // From its headers; each is empty or zero if there was none.
  std::string etag;
  std::string bucket_region;
  Seconds retry_after{};
  std::optional<std::chrono::sys_seconds> last_modified;
};

// A request fails once the server has been silent for this long, or has only dripped.
struct Timeouts {
  Seconds get;
  Seconds put;
};

// GET and PUT through libcurl, which the first request loads. Connections are kept, certificates are verified, and no
// redirect is followed. Safe to call from many threads, whose requests overlap.
class HttpClient {
 public:
  HttpClient(Endpoint endpoint, Timeouts timeouts);
  ~HttpClient();

  // Throws a machine error for what another try would not mend: no libcurl, no connection, a time-out, or a reply that
  // is too large. Every request then fails at once in the same way.
  Reply send(const HttpRequest& request);

  // Makes that happen for a reason of the caller's.
  [[noreturn]] void give_up(const std::string& reason);

  const Endpoint& endpoint() const { return endpoint_; }
  const Timeouts& timeouts() const { return timeouts_; }

 private:
  struct Curl;
  class Connection;

  std::unique_ptr<Connection> take_connection();

  const Endpoint endpoint_;
  const Timeouts timeouts_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::unique_ptr<const Curl> curl_;
  std::vector<std::unique_ptr<Connection>> idle_;
  // One more with each reply, as many handshakes at once could pass the time-out.
  std::uint64_t connections_to_open_ = 8;
  std::string failure_;
};

}  // namespace gpukern
