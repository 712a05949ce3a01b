#include "spec/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/roots.h"
#include "spec/option_table.h"
#include "util/error.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

using Use = OptionSpec::Use;

// The target of a call that names none. NVRTC is never told of it.
constexpr Target kNominalTarget{{75}, Output::ptx};

struct GivenOption {
  const OptionSpec* spec;
  std::size_t first_word;
  std::size_t last_word;
  std::string_view value;
};

Error not_understood(const std::string& word) {
  return {ErrorKind::input, fmt::format("the option '{}' is not one that gpukern caches", abbreviated(word))};
}

std::vector<GivenOption> read_options(const std::vector<std::string>& words) {
  std::vector<GivenOption> given;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto match = match_option(words[i]);
    if (!match || (match->needs_next_word() && i + 1 == words.size())) throw not_understood(words[i]);
    const std::size_t first = i;
    const std::string_view value = match->needs_next_word() ? words[++i] : match->value.value_or("");
    given.push_back({match->spec, first, i, value});
  }
  return given;
}

// Each option keeps its spelling.
void change_values(std::vector<std::string>& words, Use use,
                   const std::function<std::string(std::string_view)>& change) {
  for (const GivenOption& option : read_options(words)) {
    std::string& word = words[option.last_word];
    if (option.spec->use != use || !word.ends_with(option.value)) continue;
    word = word.substr(0, word.size() - option.value.size()) + change(option.value);
  }
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

// The assembler and the front end have options that read and write files, which no worker would see.
bool is_plain_inner_option(const std::string& option) {
  std::string_view name = split(option, "=").front();
  name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
  return name.starts_with("warn") || name.starts_with("diag_") ||
         is_among(name, {"v",
                         "verbose",
                         "w",
                         "disable-warnings",
                         "Werror",
                         "O",
                         "O0",
                         "O1",
                         "O2",
                         "O3",
                         "opt-level",
                         "maxrregcount",
                         "dlcm",
                         "def-load-cache",
                         "dscm",
                         "def-store-cache",
                         "fmad",
                         "register-usage-level",
                         "allow-expensive-optimizations",
                         "display_error_number",
                         "promote_warnings",
                         "pending_instantiations",
                         "context_limit"});
}

bool is_understood(const GivenOption& option) {
  if (option.spec->takes == OptionSpec::Takes::options) {
    return option.spec->use == Use::list && std::ranges::all_of(split_options(option.value), is_plain_inner_option);
  }
  const Use use = option.spec->use;
  if (use == Use::own_files || use == Use::untouched || use == Use::arch) return false;
  return (use != Use::ignored && use != Use::refused) ||
         is_among(option.spec->name, {"dlink-time-opt", "gen-opt-lto", "no-cache", "Wno-deprecated-gpu-targets"});
}

// Only as NVRTC spells it, since the request spells it anew.
std::optional<Target> target_in(const GivenOption& option, const std::string& word) {
  std::string_view number = option.value;
  const bool is_cubin = consume_prefix(number, "sm_");
  if (!is_cubin) consume_prefix(number, "compute_");
  const auto arch = Arch::parse(number);
  if (!arch || !is_among(split(word, "=").front(), {"-arch", "--gpu-architecture"})) return std::nullopt;
  const Target target{*arch, is_cubin ? Output::cubin : Output::ptx};
  return target.name() == option.value ? std::optional(target) : std::nullopt;
}

// The first long run of hexadecimal digits in a program's file name. CuPy's is a digest of the architecture too.
std::string_view digest_in(std::string_view name) {
  constexpr const char* digits = "0123456789abcdef";
  for (std::size_t start = name.rfind('/') + 1; (start = name.find_first_of(digits, start)) != std::string::npos;) {
    const std::string_view run = name.substr(start, name.find_first_not_of(digits, start) - start);
    if (run.size() >= Verbatim::kShortestMask) return run.substr(0, Verbatim::kNameMask.size());
    start += run.size();
  }
  return {};
}

// A folder that stays as it was spelled is tracked as exactly as a hidden one, so any doubt leaves it alone.
bool can_hide(std::string_view folder) {
  return folder.starts_with('/') && trim(folder) == folder && folder.find_first_of("\",\\") == std::string::npos;
}

std::string hidden_name(std::size_t folder) {
  return Roots::hidden_name(Root::Role::include, fmt::format("I{}", folder));
}

void hide_names(Request& request) {
  const auto hide = [&folders = request.include_folders](std::string_view folder) {
    const std::size_t index = std::ranges::find(folders, folder) - folders.begin();
    if (index == folders.size()) folders.emplace_back(folder);
    return hidden_name(index);
  };
  change_values(request.options, Use::include_folder,
                [&](std::string_view folder) { return can_hide(folder) ? hide(folder) : std::string(folder); });

  std::string& name = request.program_name;
  if (const std::string_view digest = digest_in(name); !digest.empty()) {
    name.replace(digest.data() - name.data(), digest.size(), Verbatim::kNameMask.substr(0, digest.size()));
    request.verbatim->masks_name = true;
  }
  const std::string folder = folder_of(name);
  if (can_hide(folder) && !folder.ends_with('/')) name = join_path(hide(folder), file_name_of(name));
}

// The mask is as long as the digest, so it can be replaced in a cubin too.
void unmask(std::string& bytes, const Call& call, const Request& request) {
  if (!request.verbatim->masks_name) return;
  const std::string_view digest = digest_in(call.name);
  bytes = replace_all(bytes, Verbatim::kNameMask.substr(0, digest.size()), digest);
}

}  // namespace

void Call::set_options(const std::vector<std::string>& words) {
  options.clear();
  for (const GivenOption& option : read_options(words)) {
    const std::string& word = words[option.first_word];
    if (option.spec->use == Use::arch && !target) {
      target = target_in(option, word);
      if (target) continue;
    }
    if (!is_understood(option)) throw not_understood(word);
    options.push_back(word);
    if (option.last_word != option.first_word) options.push_back(words[option.last_word]);
  }
}

bool Call::gives_lto_ir() const {
  return std::ranges::any_of(read_options(options),
                             [](const GivenOption& option) { return option.spec->short_name == "dlto"; });
}

bool Call::is_debug() const {
  return std::ranges::any_of(read_options(options),
                             [](const GivenOption& option) { return option.spec->use == Use::debug_setting; });
}

std::vector<std::string_view> Call::paths_in_options() const {
  std::vector<std::string_view> paths;
  for (const GivenOption& option : read_options(options)) {
    const bool is_path = option.spec->use == Use::include_folder || option.spec->use == Use::forced_include;
    if (is_path) paths.push_back(option.value);
  }
  return paths;
}

void Call::change_paths(const std::function<std::string(std::string_view)>& change) {
  for (const Use use : {Use::include_folder, Use::forced_include}) change_values(options, use, change);
}

std::vector<Exposure> exposures_of(const Call& call) {
  // Both hold the paths of their files and the working folder.
  if (call.is_debug() || call.gives_lto_ir()) return {Exposure::everything};
  // An in-memory header with an absolute name may be found by way of a folder.
  const auto is_absolute = [](const Header& header) { return header.name.starts_with('/'); };
  const bool has_names_to_hide =
      can_hide(call.name) || !digest_in(call.name).empty() || std::ranges::any_of(call.paths_in_options(), can_hide);
  if (!has_names_to_hide || std::ranges::any_of(call.headers, is_absolute)) {
    return {Exposure::spelling, Exposure::everything};
  }
  return {Exposure::nothing, Exposure::spelling, Exposure::everything};
}

Request request_for(const Call& call, Exposure exposure) {
  Request request{.program_name = call.name,
                  .source = call.source,
                  .headers = call.headers,
                  .options = call.options,
                  .name_expressions = call.name_expressions,
                  .target = call.target.value_or(kNominalTarget),
                  .source_folder = call.working_folder,
                  .default_includes = false,
                  .embeds_paths = exposure == Exposure::everything,
                  .verbatim = Verbatim{.names_arch = call.target.has_value(), .is_debug = call.is_debug()}};
  if (call.gives_lto_ir()) request.verbatim->lto = std::exchange(request.target.output, Output::ptx);
  if (exposure == Exposure::nothing) hide_names(request);

  request.origin.name = file_name_of(call.name);
  request.origin.files.push_back({request.program_name, "", Digest::of(call.source), call.source});
  for (const Header& header : call.headers) {
    request.origin.files.push_back({header.name, "", Digest::of(header.text), header.text});
  }
  return request;
}

std::string with_own_names(std::string text, const Call& call, const Request& request) {
  for (std::size_t i = 0; i < request.include_folders.size(); ++i) {
    const std::string& folder = request.include_folders[i];
    text = replace_all(text, hidden_name(i) + "/", folder.ends_with('/') ? folder : folder + "/");
    text = replace_all(text, hidden_name(i), folder);
  }
  text = replace_all(text, Roots::hidden_name(Root::Role::source, "src") + "/", call.working_folder + "/");
  unmask(text, call, request);
  return text;
}

Artifact with_own_names(Artifact artifact, const Call& call, const Request& request) {
  for (std::string* log : {&artifact.compiler_log, &artifact.assembler_log}) {
    *log = with_own_names(std::move(*log), call, request);
  }
  unmask(artifact.ptx, call, request);
  unmask(artifact.cubin, call, request);
  for (auto& name : artifact.lowered_names) unmask(name.second, call, request);
  for (Kernel& kernel : artifact.kernels) unmask(kernel.name, call, request);
  return artifact;
}

}  // namespace gpukern
