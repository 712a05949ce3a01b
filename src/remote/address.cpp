#include "remote/address.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "util/error.h"
#include "util/strings.h"

namespace gpukern {
namespace {

constexpr std::string_view kAfterScheme = "://";

std::string scheme_of(std::string_view url) { return lower_case(url.substr(0, url.find(kAfterScheme))); }

std::string_view place_of(std::string_view url) {
  url.remove_prefix(url.find(kAfterScheme) + kAfterScheme.size());
  return url.substr(0, url.find_last_not_of('/') + 1);
}

bool is_one_word(std::string_view text) {
  return std::ranges::all_of(text, [](char character) { return character > ' ' && character <= '~'; });
}

// The first of these variables that is set. A secret read from a file often ends in a line feed.
std::string word_from(std::initializer_list<const char*> variables) {
  for (const char* const variable : variables) {
    std::string word(trim(environment_variable(variable)));
    if (!is_one_word(word)) {
      throw Error(ErrorKind::input, fmt::format("{} has a space, a line break or a byte that is not ASCII", variable),
                  "set it to one word");
    }
    if (!word.empty()) return word;
  }
  return "";
}

// Empty if there is none.
std::string_view fault_of(std::string_view url) {
  if (url.find_first_of("@?#") != std::string_view::npos) return "cannot have a user, a password or a query";
  if (!is_one_word(url)) return "cannot have spaces or bytes that are not ASCII";
  return place_of(url).empty() || place_of(url).starts_with('/') ? "names no host or bucket" : "";
}

std::string s3_url(std::string_view place, const std::string& region) {
  const std::string server = word_from({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  if (!server.empty()) {
    const std::string scheme = scheme_of(server);
    if (!contains(server, kAfterScheme) || (scheme != "http" && scheme != "https") || !fault_of(server).empty())
      throw Error(ErrorKind::input, "AWS_ENDPOINT_URL is no plain http or https URL", "write https://HOST[:PORT]");
    return fmt::format("{}://{}/{}", scheme, place_of(server), place);
  }
  const std::string_view bucket = split(place, "/").front();
  // Amazon's certificates do not cover a host name made from a bucket with dots.
  if (contains(bucket, ".")) return fmt::format("https://s3.{}.amazonaws.com/{}", region, place);
  return fmt::format("https://{}.s3.{}.amazonaws.com{}", bucket, region, place.substr(bucket.size()));
}

Endpoint s3_endpoint(std::string_view place) {
  std::string region = word_from({"AWS_REGION", "AWS_DEFAULT_REGION"});
  if (region.empty()) region = "us-east-1";
  Endpoint endpoint{.url = s3_url(place, region),
                    .access_key = word_from({"AWS_ACCESS_KEY_ID"}),
                    .secret_key = word_from({"AWS_SECRET_ACCESS_KEY"})};
  if (endpoint.access_key.empty() != endpoint.secret_key.empty()) {
    throw Error(ErrorKind::input, "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set",
                "set both, or neither for a public bucket");
  }
  if (endpoint.access_key.empty()) return endpoint;
  endpoint.signing_scope = fmt::format("aws:amz:{}:s3", region);
  // Every file carries its own checksum.
  endpoint.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
  if (const std::string token = word_from({"AWS_SESSION_TOKEN"}); !token.empty())
    endpoint.headers.push_back("x-amz-security-token: " + token);
  return endpoint;
}

Endpoint http_endpoint(std::string_view url) {
  Endpoint endpoint{.url = fmt::format("{}://{}", scheme_of(url), place_of(url))};
  if (const std::string token = word_from({"GPUKERN_REMOTE_TOKEN"}); !token.empty())
    endpoint.headers.push_back("Authorization: Bearer " + token);
  return endpoint;
}

}  // namespace

bool is_remote_url(std::string_view remote) {
  if (!contains(remote, kAfterScheme)) return false;
  const std::string scheme = scheme_of(remote);
  const bool is_known = scheme == "http" || scheme == "https" || scheme == "s3";
  const std::string_view fault = is_known ? fault_of(remote) : "is no kind of URL that gpukern knows";
  if (fault.empty()) return true;
  throw Error(ErrorKind::input, std::string(fault),
              "write a folder, http(s)://HOST/PATH or s3://BUCKET/PATH, and put a token in GPUKERN_REMOTE_TOKEN");
}

Endpoint Endpoint::of(std::string_view remote_url) {
  Endpoint endpoint = scheme_of(remote_url) == "s3" ? s3_endpoint(place_of(remote_url)) : http_endpoint(remote_url);
  endpoint.certificates = environment_variable("SSL_CERT_FILE");
  return endpoint;
}

}  // namespace gpukern
