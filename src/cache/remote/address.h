#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// Returns what comes before the "://" of a URL, in lower case.
std::string scheme_of(std::string_view url);

// Returns a phrase that says what is wrong with an http, https or s3 URL, or an empty one. It refuses a URL that may
// hold a secret.
std::string_view fault_of_url(std::string_view url);

// The folder that a file: URL names; nothing for any other text. Throws an input error if it is on another host.
std::optional<std::string> folder_in_file_url(std::string_view remote);

// Whether `text` is spelled like the name of an AWS region.
bool is_region(std::string_view text);

// Where requests go, and what they carry. Only `url` may be shown.
struct Endpoint {
  std::string url;  // With no final slash.
  std::vector<std::string> headers;
  bool shuns_proxies = false;  // Its headers hold a token that a proxy could read.
  std::string region;          // Empty unless it is an S3 bucket.
  std::string access_key;      // These two are empty if requests are not signed.
  std::string secret_key;
  std::string certificates;  // A file of authorities to trust, if not the system's.
};

// These take the credentials from the environment. They throw an input error for bad ones, and for a token that would
// leave this machine unencrypted unless that is allowed.
Endpoint http_endpoint(std::string_view url, bool allow_http_token);
Endpoint s3_endpoint(std::string_view url, bool allow_http_token);

}  // namespace gpukern
