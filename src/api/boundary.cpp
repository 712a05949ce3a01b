#include "api/boundary.h"

#include <new>

namespace gpukern::api {
namespace {

thread_local std::string last_text;
thread_local const char* last_error = "";

gpukern_status describe_failure() {
  try {
    throw;
  } catch (const Error& error) {
    last_text = error.cause_and_fix();
    return static_cast<gpukern_status>(error.kind());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    last_text = error.what();
    return GPUKERN_ERROR_MACHINE;
  }
}

}  // namespace

gpukern_status note_failure() noexcept {
  try {
    const gpukern_status status = describe_failure();
    last_error = last_text.c_str();
    return status;
  } catch (...) {
    last_error = "out of memory";
    return GPUKERN_ERROR_MACHINE;
  }
}

}  // namespace gpukern::api

const char* gpukern_version() { return GPUKERN_VERSION; }

const char* gpukern_last_error() { return gpukern::api::last_error; }
