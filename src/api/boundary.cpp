#include "api/boundary.h"

#include <array>
#include <new>
#include <string_view>

namespace gpukern::api {
namespace {

// This must have no destructor, since exit handlers run after a thread's objects have gone.
thread_local std::array<char, 16384> last_error{};

gpukern_status fail(gpukern_status status, std::string_view text) {
  last_error[text.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

gpukern_status describe_failure() {
  try {
    throw;
  } catch (const Error& error) {
    return fail(static_cast<gpukern_status>(error.kind()), error.cause_and_fix());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return fail(GPUKERN_ERROR_MACHINE, error.what());
  }
}

}  // namespace

gpukern_status note_failure() noexcept {
  try {
    return describe_failure();
  } catch (...) {
    return fail(GPUKERN_ERROR_MACHINE, "out of memory");
  }
}

}  // namespace gpukern::api

const char* gpukern_version() { return GPUKERN_VERSION; }

const char* gpukern_last_error() { return gpukern::api::last_error.data(); }
