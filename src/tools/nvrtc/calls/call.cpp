#include "tools/nvrtc/calls/call.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/paths.h"
#include "base/roots.h"
#include "base/strings.h"
#include "tools/cuda/options/option_table.h"
#include "tools/nvrtc/actions.h"

namespace gpukern::nvrtc {
namespace {

using Use = OptionSpec::Use;

// The target of a call that names none. NVRTC is never told of it.
constexpr Target kNominalTarget{{75}, OutputKind::ptx};

constexpr std::string_view kTargetOption = "--gpu-architecture=";

struct GivenOption {
  const OptionSpec* spec;
  std::size_t first_word;
  std::size_t last_word;
  std::string_view value;
};

Error not_understood(const std::string& word) {
  return {ErrorKind::input, fmt::format("the option '{}' is not one that gpukern caches", abbreviated(word))};
}

std::vector<GivenOption> read_options(std::span<const std::string> words) {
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

bool is_understood(const GivenOption& option) {
  if (option.spec->takes == OptionSpec::Takes::options) {
    return option.spec->use == Use::list && std::ranges::all_of(split_options(option.value), is_plain_inner_option);
  }
  const Use use = option.spec->use;
  if (use == Use::own_files || use == Use::untouched || use == Use::arch) return false;
  return (use != Use::ignored && use != Use::refused) ||
         is_among(option.spec->name, {"dlink-time-opt", "gen-opt-lto", "no-cache", "Wno-deprecated-gpu-targets"});
}

// It takes only NVRTC's own spellings, since the action spells the option anew.
std::optional<Target> target_in(const GivenOption& option, const std::string& word) {
  const std::optional<Target> target = Target::parse(option.value);
  const bool is_nvrtcs = target && (target->output == OutputKind::ptx || target->output == OutputKind::cubin);
  return is_nvrtcs && is_among(split(word, "=").front(), {"-arch", "--gpu-architecture"}) ? target : std::nullopt;
}

bool asks_for_lto_ir(const GivenOption& option) { return option.spec->short_name == "dlto"; }
bool asks_for_debug(const GivenOption& option) { return option.spec->use == Use::debug_setting; }

// Returns the first long run of hexadecimal digits in a program's file name. CuPy's is a digest of the architecture
// too.
std::string_view digest_in(std::string_view name) {
  constexpr const char* digits = "0123456789abcdef";
  for (std::size_t start = name.rfind('/') + 1; (start = name.find_first_of(digits, start)) != std::string::npos;) {
    const std::string_view run = name.substr(start, name.find_first_not_of(digits, start) - start);
    if (run.size() >= kShortestNameMask.size()) return run.substr(0, kNameMask.size());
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

void hide_names(Action& action) {
  const auto hide = [&folders = action.include_folders](std::string_view folder) {
    const std::size_t index = std::ranges::find(folders, folder) - folders.begin();
    if (index == folders.size()) folders.emplace_back(folder);
    return hidden_name(index);
  };
  change_values(action.options, Use::include_folder,
                [&](std::string_view folder) { return can_hide(folder) ? hide(folder) : std::string(folder); });

  // LTO IR is packed, so a mask in it could not be replaced.
  std::string& name = action.inputs.front().name;
  if (const std::string_view digest = digest_in(name); !digest.empty() && action.target.output != OutputKind::lto_ir) {
    name.replace(digest.data() - name.data(), digest.size(), kNameMask.substr(0, digest.size()));
  }
  const std::string folder = folder_of(name);
  if (can_hide(folder) && !folder.ends_with('/')) name = join_path(hide(folder), file_name_of(name));
}

// The mask is as long as the digest, so it can be replaced in a cubin too.
void unmask(std::string& bytes, const Call& call, const Action& action) {
  const std::string_view digest = digest_in(call.name);
  if (digest == digest_in(action.program().name)) return;
  bytes = replace_all(bytes, kNameMask.substr(0, digest.size()), digest);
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

bool Call::gives_lto_ir() const { return std::ranges::any_of(read_options(options), asks_for_lto_ir); }

bool Call::is_debug() const { return std::ranges::any_of(read_options(options), asks_for_debug); }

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
  // Debug information holds the paths of its files and the working folder. So does LTO IR, but no link shows them.
  if (call.is_debug()) return {Exposure::everything};
  // An in-memory header with an absolute name may be found by way of a folder.
  const auto is_absolute = [](const InputFile& header) { return header.name.starts_with('/'); };
  const bool has_names_to_hide = can_hide(call.name) || (!digest_in(call.name).empty() && !call.gives_lto_ir()) ||
                                 std::ranges::any_of(call.paths_in_options(), can_hide);
  if (!has_names_to_hide || std::ranges::any_of(call.headers, is_absolute)) {
    return {Exposure::spelling, Exposure::everything};
  }
  return {Exposure::nothing, Exposure::spelling, Exposure::everything};
}

Action action_for(const Call& call, Exposure exposure) {
  Action action{.tool = std::string(kCallTool),
                .inputs = {{call.name, call.source}},
                .options = call.options,
                .name_expressions = call.name_expressions,
                .target = call.target.value_or(kNominalTarget),
                .source_folder = call.working_folder,
                .default_includes = false,
                .embeds_paths = exposure == Exposure::everything};
  action.inputs.insert(action.inputs.end(), call.headers.begin(), call.headers.end());
  if (call.gives_lto_ir()) action.target.output = OutputKind::lto_ir;
  if (exposure == Exposure::nothing) hide_names(action);
  if (call.target) action.options.insert(action.options.begin(), std::string(kTargetOption) + call.target->name());

  action.origin.name = file_name_of(call.name);
  for (const InputFile& input : action.inputs)
    action.origin.files.push_back({input.name, "", Digest::of(input.content), input.content});
  return action;
}

Action with_ptx_for_lto_ir(Action action) {
  action.target.output = OutputKind::ptx;
  if (CallTraits::of(action).names_arch) action.options.front() = std::string(kTargetOption) + action.target.name();
  for (const GivenOption& option : read_options(action.options)) {
    if (is_among(option.spec->name, {"dlink-time-opt", "gen-opt-lto"})) action.options[option.first_word] = "-rdc=true";
  }
  return action;
}

// Call::set_options leaves no other option that names a target.
std::span<const std::string> options_of_call(const Action& action) {
  const bool names_target = !action.options.empty() && action.options.front().starts_with(kTargetOption);
  return std::span(action.options).subspan(names_target ? 1 : 0);
}

CallTraits CallTraits::of(const Action& action) {
  const std::span<const std::string> options = options_of_call(action);
  CallTraits traits{.names_arch = options.size() < action.options.size(),
                    .is_debug = std::ranges::any_of(read_options(options), asks_for_debug),
                    .masks_name = digest_in(action.program().name).starts_with(kShortestNameMask)};
  if (action.target.output == OutputKind::lto_ir) {
    const bool is_real = traits.names_arch && contains(action.options.front(), "=sm_");
    traits.lto = is_real ? OutputKind::cubin : OutputKind::ptx;
  }
  return traits;
}

std::string with_own_names(std::string text, const Call& call, const Action& action) {
  for (std::size_t i = 0; i < action.include_folders.size(); ++i) {
    const std::string& folder = action.include_folders[i];
    text = replace_all(text, hidden_name(i) + "/", folder.ends_with('/') ? folder : folder + "/");
    text = replace_all(text, hidden_name(i), folder);
  }
  text = replace_all(text, Roots::hidden_name(Root::Role::source, "src") + "/", call.working_folder + "/");
  unmask(text, call, action);
  return text;
}

Outcome with_own_names(Outcome outcome, const Call& call, const Action& action) {
  outcome.change_outputs([&](Output& output) {
    output.log = with_own_names(std::move(output.log), call, action);
    unmask(output.image, call, action);
    for (auto& name : output.lowered_names) unmask(name.second, call, action);
    for (Kernel& kernel : output.kernels) unmask(kernel.name, call, action);
  });
  return outcome;
}

}  // namespace gpukern::nvrtc
