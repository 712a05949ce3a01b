#include "tools/nvrtc/log/errors.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace gpukern::nvrtc {

std::vector<LogMessage> errors_in(std::string_view log) {
  std::vector<LogMessage> errors = messages_of(log);
  std::erase_if(errors, [](const LogMessage& message) { return !message.place || !message.is_error(); });
  return errors;
}

HostCode host_code_in(const LogMessage& error) {
  if (!contains(error.statement, "not allowed in JIT mode")) return HostCode::none;
  if (contains(error.statement, "host variable")) return HostCode::variable;
  if (contains(error.statement, "lambda closure class")) return HostCode::lambda;
  if (!contains(error.statement, "without execution space annotations")) return HostCode::marked_function;
  // The compiler points at a function's name, and at a lambda's parameters.
  const std::string_view place = error.pointed_at();
  return place.starts_with('(') || place.starts_with('<') ? HostCode::lambda : HostCode::unmarked_function;
}

bool hints_at_host_code(const LogMessage& error) {
  const auto is_said = [&](const char* words) { return contains(error.statement, words); };
  return error.is_error() &&
         (contains(error.quoted(), "<<<") || contains(error.quoted(), "cub::Device") ||
          std::ranges::any_of(std::array{"identifier \"cuda", "namespace \"std\" has no member",
                                         "dynamic initialization is not supported", "exception handling"},
                              is_said));
}

}  // namespace gpukern::nvrtc
