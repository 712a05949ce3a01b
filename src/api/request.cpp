#include "api/boundary.h"
#include "api/handles.h"
#include "base/files.h"
#include "base/paths.h"
#include "expr/value.h"

using namespace gpukern;
using namespace gpukern::api;

namespace {

template <typename Edit>
gpukern_status editing(gpukern_request* request, Edit edit) {
  return guarded([&] { edit(required(request, "request").edit()); });
}

template <typename Number>
gpukern_status set_array(gpukern_request* request, const char* key, const Number* values, const size_t* shape,
                         size_t rank) {
  return editing(request, [&](Query& query) {
    query.set(text_of(key, "key"), initialiser_of(&required(values, "values"), {&required(shape, "shape"), rank}));
  });
}

}  // namespace

gpukern_status gpukern_request_create(gpukern_request** request) {
  return giving(request, [] { return new gpukern_request; });
}

gpukern_status gpukern_request_from_manifest(const char* path, const char* kernel, gpukern_request** request) {
  return giving(request, [&] {
    return new gpukern_request{Query::of_manifest(text_of(path, "path"), kernel != nullptr ? kernel : "")};
  });
}

gpukern_status gpukern_request_from_bundle(const gpukern_bundle* bundle, const char* kernel,
                                           gpukern_request** request) {
  return giving(request, [&] {
    return new gpukern_request{Query::of_bundle(required(bundle, "bundle").bundle, text_of(kernel, "kernel"))};
  });
}

gpukern_status gpukern_request_copy(const gpukern_request* request, gpukern_request** copy) {
  return giving(copy, [&] { return new gpukern_request{required(request, "request").query}; });
}

void gpukern_request_destroy(gpukern_request* request) { delete request; }

gpukern_status gpukern_request_add_source(gpukern_request* request, const char* path, const char* text) {
  return editing(request, [&](Query& query) { query.add_source(text_of(path, "path"), text_of(text, "text")); });
}

gpukern_status gpukern_request_add_header(gpukern_request* request, const char* name, const char* text) {
  return editing(request, [&](Query& query) { query.add_header(text_of(name, "name"), text_of(text, "text")); });
}

gpukern_status gpukern_request_add_option(gpukern_request* request, const char* option) {
  return editing(request, [&](Query& query) { query.add_option(text_of(option, "option")); });
}

gpukern_status gpukern_request_add_define(gpukern_request* request, const char* name, const char* value) {
  return editing(request, [&](Query& query) {
    query.add_option("--nvrtc-option=-D" + text_of(name, "name") + "=" + (value != nullptr ? value : "1"));
  });
}

gpukern_status gpukern_request_add_name(gpukern_request* request, const char* expression) {
  return editing(request, [&](Query& query) { query.add_name(text_of(expression, "expression")); });
}

gpukern_status gpukern_request_add_unit(gpukern_request* request, const char* path, const void* bytes, size_t size) {
  return editing(request, [&](Query& query) {
    const std::string name = text_of(path, "path");
    if (stem_of(name).empty() || name == "-")
      throw Error(ErrorKind::input, "a unit needs a file name", "call it op.cu, say");
    if (size > jitlink::kMaxLinkBytes) throw too_large(name, "unit", jitlink::kMaxLinkBytes);
    query.add_unit(bytes != nullptr ? LinkedFile::of(name, {static_cast<const char*>(bytes), size})
                                    : LinkedFile::read(name));
  });
}

gpukern_status gpukern_request_add_link_option(gpukern_request* request, const char* option) {
  return editing(request, [&](Query& query) { query.add_link_option(text_of(option, "option")); });
}

gpukern_status gpukern_request_set_lto(gpukern_request* request, int enabled) {
  return editing(request, [&](Query& query) { query.recipe().lto = enabled != 0; });
}

gpukern_status gpukern_request_set(gpukern_request* request, const char* key, const char* value) {
  return editing(request, [&](Query& query) { query.set(text_of(key, "key"), text_of(value, "value")); });
}

gpukern_status gpukern_request_set_int_array(gpukern_request* request, const char* key, const int64_t* values,
                                             const size_t* shape, size_t rank) {
  return set_array(request, key, values, shape, rank);
}

gpukern_status gpukern_request_set_float_array(gpukern_request* request, const char* key, const double* values,
                                               const size_t* shape, size_t rank) {
  return set_array(request, key, values, shape, rank);
}

gpukern_status gpukern_request_set_size(gpukern_request* request, uint64_t size) {
  return editing(request, [&](Query& query) { query.set_size(size); });
}

gpukern_status gpukern_request_set_opt(gpukern_request* request, const char* level) {
  return editing(request, [&](Query& query) {
    query.recipe().opt = nvrtc::parse_opt_level(text_of(level, "level"), "the request");
  });
}

gpukern_status gpukern_request_set_device_only(gpukern_request* request, int enabled) {
  return editing(request, [&](Query& query) { query.recipe().device_only = enabled != 0; });
}

gpukern_status gpukern_request_set_default_includes(gpukern_request* request, int enabled) {
  return editing(request, [&](Query& query) { query.recipe().default_includes = enabled != 0; });
}
