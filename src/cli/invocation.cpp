#include "cli/invocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace gpukern {

std::vector<Option> Invocation::options() {
  std::vector<Option> options;
  for (const SettingSpec& spec : setting_table()) {
    options.push_back(
        {fmt::format("{}--{}", spec.name == "jobs" ? "-j," : "", spec.name), std::string(spec.value_name),
         spec.variable != nullptr ? fmt::format("{} [{}]", spec.help, spec.variable) : std::string(spec.help),
         [this, &spec](const std::string& value) { typed_settings_.emplace_back(spec.name, value); }});
  }
  options.push_back({"--json", "", "Print one JSON object, on failure too", store_in(console.json)});
  options.push_back({"-q,--quiet", "", "Print no progress, summaries or warnings", store_in(console.quiet)});
  options.push_back({"-v,--verbose", "", "Print more: hits, reasons, every dependency", store_in(console.verbose)});
  for (Option& option : options) option.group = "Settings";
  return options;
}

Settings Invocation::settings() const {
  Settings settings = Settings::from_environment();
  for (const auto& [name, value] : typed_settings_) settings.set(name, value);

  const auto refuse_if = [this](bool is_idle, std::string_view name, const char* reason, const char* fix) {
    const bool is_typed = std::ranges::any_of(
        typed_settings_, [&](const auto& setting) { return setting.first == name && !setting.second.empty(); });
    if (is_idle && is_typed) throw Error(ErrorKind::input, fmt::format("--{} has no effect, as {}", name, reason), fix);
  };
  for (const char* const name : {"push", "remote-timeout"}) {
    refuse_if(settings.remote.empty(), name, "there is no remote", "name one with --remote or GPUKERN_REMOTE");
  }
  for (const char* const name : {"push", "remote-timeout", "remote"}) {
    refuse_if(settings.no_cache, name, "caching is turned off", "leave out --no-cache and GPUKERN_NO_CACHE");
  }
  refuse_if(settings.read_only, "push", "nothing may be written", "leave out --read-only and GPUKERN_READ_ONLY");
  return settings;
}

void Invocation::export_settings() const {
  for (const auto& [name, value] : typed_settings_) {
    const char* const variable = std::ranges::find(setting_table(), name, &SettingSpec::name)->variable;
    if (variable != nullptr) ::setenv(variable, value.c_str(), /*replace=*/1);
  }
}

Backend Invocation::backend(Settings chosen) {
  return {std::move(chosen), [this](const std::string& text) { console.warn(text); }};
}

}  // namespace gpukern
