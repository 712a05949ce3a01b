#include "engine/result.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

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

const Kernel& Result::kernel_called(const std::string& wanted) const {
  const auto lowered = std::ranges::find(artifact.lowered_names, wanted, &std::pair<std::string, std::string>::first);
  const auto exact = std::ranges::find(
      artifact.kernels, lowered != artifact.lowered_names.end() ? lowered->second : wanted, &Kernel::name);
  if (exact != artifact.kernels.end()) return *exact;

  std::vector<std::string> names;
  for (const Kernel& kernel : artifact.kernels) names.push_back(source_name_of(kernel.name));
  const auto count = std::ranges::count(names, wanted);
  if (count == 1) return artifact.kernels[std::ranges::find(names, wanted) - names.begin()];
  if (count > 1)
    throw Error(ErrorKind::input, fmt::format("{} has several kernels called '{}'", label(), wanted),
                "give its symbol");
  throw Error(
      ErrorKind::input, fmt::format("{} has no kernel called '{}'", label(), wanted),
      names.empty() ? "it has none: a template needs a name expression" : "it has " + join_some(names, 20, ", "));
}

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
