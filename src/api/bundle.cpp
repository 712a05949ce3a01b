#include "api/boundary.h"
#include "api/handles.h"

using namespace gpukern;
using namespace gpukern::api;

gpukern_status gpukern_bundle_open(const char* path, gpukern_bundle** bundle) {
  return giving(bundle, [&] { return new gpukern_bundle{std::make_shared<const Bundle>(text_of(path, "path"))}; });
}

gpukern_status gpukern_bundle_open_memory(const void* bytes, size_t size, gpukern_bundle** bundle) {
  return giving(bundle, [&] {
    const std::string_view view(&required(static_cast<const char*>(bytes), "bytes"), size);
    return new gpukern_bundle{std::make_shared<const Bundle>(view, "the bundle in memory")};
  });
}

void gpukern_bundle_close(gpukern_bundle* bundle) { delete bundle; }

gpukern_status gpukern_bundle_list(const gpukern_bundle* bundle, gpukern_listing** listing) {
  return giving(listing, [&] { return new gpukern_listing{ops::BundleListing(required(bundle, "bundle").bundle)}; });
}

void gpukern_listing_destroy(gpukern_listing* listing) { delete listing; }

size_t gpukern_listing_count(const gpukern_listing* listing) {
  return reading(listing, "listing", [](const gpukern_listing& handle) { return handle.images.size(); });
}

gpukern_status gpukern_listing_result(const gpukern_listing* listing, size_t index, gpukern_result** result) {
  return giving(result, [&] {
    return new gpukern_result(std::make_shared<const Result>(required(listing, "listing").images.at(index)));
  });
}
