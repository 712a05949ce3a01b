#include "spec/assembler_options.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <string_view>

#include "spec/option_table.h"
#include "util/strings.h"

namespace gpukern {
namespace {

bool is_about_messages(std::string_view option) {
  return std::ranges::count(std::array{"-v", "--verbose", "-Werror", "--warning-as-error"}, option) > 0;
}

struct SortedOptions {
  std::vector<std::string> words;                    // Those that go to the assembler as they are.
  std::map<std::string_view, std::string> settings;  // The last value of every other option.
};

SortedOptions sort_options(const std::vector<std::string>& nvrtc_options) {
  std::vector<std::string> words;
  std::map<std::string_view, std::string> settings;
  for (auto word = nvrtc_options.begin(); word != nvrtc_options.end(); ++word) {
    auto match = word->starts_with("-D") ? std::nullopt : match_option(trim(*word));
    if (!match) continue;
    // A recorded call keeps its own spelling, which may take two words.
    if (match->needs_next_word() && word + 1 != nvrtc_options.end()) match->value = *++word;
    const std::string_view name = match->spec->name;
    const std::string_view value = match->value.value_or("");
    if (name == "ptxas-options") {
      std::ranges::remove_copy_if(split_options(value), std::back_inserter(words), is_about_messages);
    } else if (name == "device-c" || name == "device-w") {
      settings["relocatable-device-code"] = name == "device-c" ? "true" : "false";
    } else {
      settings[name] = value;
    }
  }
  return {std::move(words), std::move(settings)};
}

}  // namespace

std::string assembler_options_among(const std::vector<std::string>& nvrtc_options) {
  SortedOptions sorted = sort_options(nvrtc_options);
  auto& words = sorted.words;
  auto& settings = sorted.settings;
  const auto pass_on = [&](std::string_view name, const char* spelling) {
    if (settings.contains(name)) words.push_back(spelling + settings[name]);
  };
  if (settings["relocatable-device-code"] == "true") words.emplace_back("--compile-only");
  if (settings["fmad"] == "false") words.emplace_back("--fmad false");
  pass_on("maxrregcount", "-maxrregcount=");
  // With -dopt, -G gives optimised code with line information.
  const bool is_debug = settings.contains("device-debug");
  const bool is_optimised = settings.contains("dopt");
  if (is_debug && !is_optimised) words.emplace_back("-g --dont-merge-basicblocks --return-at-end");
  if (settings.contains("generate-line-info") || (is_debug && is_optimised)) words.emplace_back("--generate-line-info");
  pass_on("split-compile", "-split-compile=");
  if (settings["device-stack-protector"] == "true") words.emplace_back("--device-stack-protector=true");
  return join(words, " ");
}

}  // namespace gpukern
