#include "tools/nvcc/option_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/paths.h"
#include "base/strings.h"
#include "tools/cuda/options/folder_marks.h"
#include "tools/nvcc/actions.h"
#include "tools/nvcc/safe_options.h"

namespace gpukern::nvcc {
namespace {

using Use = OptionSpec::Use;

}  // namespace

OptionSet::OptionSet() { add_flags_in("NVCC_PREPEND_FLAGS"); }

void OptionSet::add(const std::vector<std::string>& words, const std::string& folder, std::string_view place) {
  reader_.read(words, folder, place,
               [&](const OptionSpec& spec, std::string_view value) { add_option(spec, value, folder); });
}

void OptionSet::add_option(const OptionSpec& spec, std::string_view value, const std::string& folder) {
  if (is_macro(spec)) {
    for (const std::string& definition : definitions_in(value)) add_macro(spec, definition);
  } else if (is_path(spec)) {
    for (const std::string& path : paths_in(value, folder)) own_.add(spec, path, folder);
  } else if (spec.use == Use::host_options) {
    add_host_words(tool_words_in(value), folder);
  } else if (spec.use == Use::untouched) {
    add_whole(value, folder);
  } else if (spec.use == Use::ignored) {
    add_ignored_by_nvrtc(spec, value, folder);
  } else if (spec.takes == OptionSpec::Takes::options) {
    for (const std::string& piece : split_options(join(tool_words_in(value), " "))) add_word(spec, piece);
  } else {
    add_word(spec, value);
  }
}

void OptionSet::add_ignored_by_nvrtc(const OptionSpec& spec, std::string_view value, const std::string& folder) {
  if (spec.name == "compiler-bindir") {
    host_compiler_ = contains(value, "/") ? absolute_path(join_path(folder, value)) : std::string(value);
  } else if (spec.name == "options-file-was-read") {
    options_files_.emplace(value);
  } else if (is_among(spec.name, {"fPIC", "pthread", "Wall", "Wextra"})) {
    add_host_words({fmt::format("-{}", spec.name)}, folder);
  } else {
    add_word(spec, value);
  }
}

// A manifest's macros and folders come this way too, so that a comma in them stays a comma.
void OptionSet::add_whole(std::string_view option, const std::string& folder) {
  const auto match = match_option(trim(option));
  if (!match || match->needs_next_word() || match->spec->use == Use::untouched) {
    throw Error(ErrorKind::input,
                fmt::format("--nvrtc-option={} is for NVRTC, and with --device-only nvcc compiles the file", option),
                "leave it out, or write it as nvcc takes it");
  }
  const OptionSpec& spec = *match->spec;
  const std::string_view value = match->value.value_or("");
  if (is_macro(spec)) return add_macro(spec, value);
  if (is_path(spec)) return own_.add(spec, value, folder);
  add_option(spec, value, folder);
}

void OptionSet::add_macro(const OptionSpec& spec, std::string_view definition) {
  macro_name_in(spec, definition);
  options_.push_back(fmt::format("-{}{}", spec.short_name, definition));
}

void OptionSet::add_word(const OptionSpec& spec, std::string_view value) {
  const bool is_any_case = spec.name == "std" || spec.takes == OptionSpec::Takes::boolean;
  std::optional<std::string> word = word_for_nvcc(spec, is_any_case ? lower_case(trim(value)) : std::string(value));
  if (!word) return;
  // nvcc too takes the last, but it warns, and a command line is meant to overrule a manifest.
  if (spec.use == Use::setting || spec.name == "optimize") {
    std::erase_if(options_,
                  [&](const std::string& earlier) { return split(earlier, "=").front() == split(*word, "=").front(); });
  }
  options_.push_back(std::move(*word));
}

void OptionSet::add_host_words(const std::vector<std::string>& words, const std::string& folder) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto value_of = [&](std::optional<std::string_view> joined) -> std::string_view {
      if (!joined && word + 1 == words.end()) throw needs_value("the host compiler's " + *word);
      return joined ? *joined : *++word;
    };
    const auto match = match_host_option(*word);
    if (std::string_view rest = *word; consume_prefix(rest, "-iquote")) {
      const std::string_view path = value_of(rest.empty() ? std::nullopt : std::optional(rest));
      host_.folders.push_back({absolute_path(join_path(folder, path)), kQuoteFolderOption});
    } else if (match && is_path(*match->spec)) {
      host_.add(*match->spec, value_of(match->value), folder);
    } else {
      const std::string whole = match ? fmt::format("-{}{}", match->spec->short_name, value_of(match->value)) : *word;
      if (is_for_preprocessor(whole)) options_.push_back(std::string(kHostOption) + whole);
    }
  }
}

void OptionSet::Paths::add(const OptionSpec& spec, std::string_view path, const std::string& folder) {
  if (spec.use == Use::forced_include) return forced_includes.push_back(forced_include_for(path, folder));
  const std::string_view mark = spec.short_name == "isystem" ? kSystemFolderOption
                                : spec.name == "idirafter"   ? kLastFolderOption
                                                             : "";
  folders.push_back({absolute_path(join_path(folder, path)), mark});
}

void OptionSet::add_flags_in(const char* variable) { add(words_in(environment_variable(variable)), "", variable); }

// To the host compiler, an empty entry is the working folder.
void OptionSet::add_folders_in(const char* variable, std::string_view mark) {
  const std::string list = environment_variable(variable);
  if (list.empty()) return;
  for (const std::string_view path : split(list, ":"))
    own_.folders.push_back({absolute_path(path.empty() ? "." : path), mark});
}

void OptionSet::apply_to(Action& action) {
  add_flags_in("NVCC_APPEND_FLAGS");
  // nvcc.profile hands these two on.
  for (const auto& [variable, option] : {std::pair("PTXAS_FLAGS", "-Xptxas"), std::pair("CUDAFE_FLAGS", "-Xcudafe")}) {
    if (const std::string flags = environment_variable(variable); !flags.empty()) add({option, flags}, "", variable);
  }
  add_folders_in("CPATH", kPathFolderOption);
  add_folders_in("CPLUS_INCLUDE_PATH", kSystemPathFolderOption);
  if (const std::string epoch = environment_variable("SOURCE_DATE_EPOCH"); !epoch.empty())
    options_.push_back(std::string(kEpochOption) + epoch);

  for (const Paths* paths : {&host_, &own_}) {
    for (const auto& [path, mark] : paths->folders) {
      if (!mark.empty()) options_.push_back(fmt::format("{}I{}", mark, action.include_folders.size()));
      action.include_folders.push_back(path);
    }
    std::ranges::copy(paths->forced_includes, std::back_inserter(action.forced_includes));
  }
  if (!host_.forced_includes.empty())
    options_.push_back(fmt::format("{}{}", kHostIncludesOption, host_.forced_includes.size()));

  for (const std::string& path : options_files_) action.origin.files.push_back({.name = path, .path = path});
  action.helper_program = host_compiler_;
  action.options = std::move(options_);
  action.embeds_paths = embeds_paths(action.options);
}

}  // namespace gpukern::nvcc
