#include "engine/result.h"

#include <fmt/core.h>

#include <array>

#include "cubin/kernel_search.h"
#include "util/strings.h"
#include "util/units.h"

namespace gpukern {

std::string_view name_of(Status status) {
  return std::array{"compiled", "hit", "miss", "failed"}.at(static_cast<std::size_t>(status));
}

std::string Result::label() const { return fmt::format("{} for {}", variant_label(name, params), target.name()); }

std::string Result::outcome(bool with_reason) const {
  std::string text = fmt::format("{}: {}", label(), name_of(status));
  if (status == Status::compiled) text += " in " + format_duration(std::chrono::milliseconds(compile_ms));
  if (with_reason && !reason.empty() && !failure) text += fmt::format(" ({})", reason);
  return text;
}

const Kernel& Result::kernel_called(const std::string& wanted) const { return find_kernel(artifact, wanted, name); }

std::string Result::log() const {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics) text += diagnostic.text;
  return text;
}

void Result::require_image() const {
  if (has_image()) return;
  if (!failure) {
    throw Error(ErrorKind::miss, fmt::format("{} is not in the cache: {}", label(), reason),
                "warm it, or allow compiling");
  }
  std::string cause =
      fmt::format("{} failed{}{}", label(), failure->cause.empty() ? " to compile" : ": ", failure->cause);
  for (const Diagnostic& diagnostic : diagnostics) {
    if (!diagnostic.with_source.empty()) cause += fmt::format("\n{}", trim(diagnostic.with_source));
  }
  throw Error(failure->kind, cause, failure->fix);
}

}  // namespace gpukern
