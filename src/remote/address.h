#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// Whether a remote is an http, https or s3 URL, and not a folder. Throws an input error, which does not repeat the
// text, for any other URL and for one that may hold a secret.
bool is_remote_url(std::string_view remote);

// Where requests go, and what they carry. Only `url` may be shown.
struct Endpoint {
  std::string url;  // With no final slash.
  std::vector<std::string> headers;
  std::string signing_scope;  // These three are for S3's signatures; empty if there are none.
  std::string access_key;
  std::string secret_key;
  std::string certificates;  // A file of authorities to trust, if not the system's.

  // Takes the credentials from the environment. Throws an input error.
  static Endpoint of(std::string_view remote_url);
};

}  // namespace gpukern
