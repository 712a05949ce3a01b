#include "tools/nvrtc/options/option_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/files.h"
#include "base/paths.h"
#include "base/strings.h"
#include "tools/nvrtc/actions.h"
#include "tools/nvrtc/options/host_options.h"

namespace gpukern::nvrtc {
namespace {

using Takes = OptionSpec::Takes;
using Use = OptionSpec::Use;

std::string canonical_spelling(const OptionSpec& spec, std::string_view value) {
  std::string name = spec.note.empty() ? fmt::format("--{}", spec.name) : std::string(spec.note);
  if (spec.takes == Takes::nothing) return name;
  if (spec.takes != Takes::boolean) {
    return fmt::format("{}={}", name, spec.name == "std" ? lower_case(trim(value)) : std::string(value));
  }
  const std::string truth = lower_case(trim(value));
  if (truth == "true" || truth == "1") return name + "=true";
  if (truth == "false" || truth == "0") return name + "=false";
  throw Error(ErrorKind::input, fmt::format("{} cannot be '{}'", name, value), "write true or false");
}

// Whether gcc searches the folder by itself. It then ignores an -I for it, so that its C++ headers stay ahead.
bool is_host_system_folder(const std::string& folder) {
  if (!contains(folder, "include")) return false;
  const std::string path = folder.starts_with("/usr/") ? resolved_path(folder).value_or(folder) : folder;
  const std::vector<std::string_view> parts = split(path_below("/usr", path).value_or(""), "/");
  if (parts[0] == "include")
    return parts.size() == 1 || (parts.size() == 2 && contains(parts[1], "-linux-")) ||
           (parts.size() <= 4 && contains(path, "/c++/"));
  return path == "/usr/local/include" || (path.starts_with("/usr/lib/gcc/") && path.ends_with("/include"));
}

// Puts the folders in the order in which gcc searches them, and returns the options that mark the system folders.
std::vector<std::string> add_folders(Action& action, const std::vector<std::string>& plain,
                                     const std::vector<std::string>& system, const std::vector<std::string>& last) {
  const auto identity = [](const std::string& folder) { return resolved_path(folder).value_or(folder); };
  std::set<std::string> of_system;
  for (const auto* folders : {&system, &last})
    std::ranges::transform(*folders, std::inserter(of_system, of_system.end()), identity);
  for (const std::string& folder : plain) {
    // A folder that is named both ways is a system folder.
    if (of_system.empty() || !of_system.contains(identity(folder))) action.include_folders.push_back(folder);
  }

  std::vector<std::string> marks;
  const auto add_marked = [&](const std::string& folder, std::string_view mark) {
    marks.push_back(fmt::format("{}I{}", mark, action.include_folders.size()));
    action.include_folders.push_back(folder);
  };
  for (const std::string& folder : system) add_marked(folder, kSystemFolderOption);
  for (const std::string& folder : last) add_marked(folder, kLastFolderOption);
  const auto is_toolkit = [](const std::string& folder) { return path_exists(folder + "/cuda_runtime.h"); };
  if (std::ranges::any_of(system, is_toolkit)) marks.emplace_back(kSystemToolkitOption);
  return marks;
}

// NVRTC looks for a forced include beside the source first, and gcc does not look there at all.
void prefer_include_folders(ForcedInclude& header, const Action& action) {
  const auto holds_it = [&](const std::string& folder) { return is_regular_file(join_path(folder, header.name)); };
  if (!header.folder.empty() || !holds_it(action.source_folder)) return;
  const auto found = std::ranges::find_if(action.include_folders, holds_it);
  if (found != action.include_folders.end() && *found != action.source_folder) header.folder = *found;
}

}  // namespace

OptLevel parse_opt_level(std::string_view name, std::string_view place) {
  const std::vector<std::string> names{"none", "basic", "aggressive", "advanced"};
  const auto found = std::ranges::find(names, lower_case(trim(name)));
  if (found != names.end()) return static_cast<OptLevel>(found - names.begin());
  throw Error(ErrorKind::input, fmt::format("{}: unknown optimisation level '{}'", place, name),
              "choose one of " + join(names, ", "));
}

std::vector<std::string> options_of(OptLevel level) {
  switch (level) {
    case OptLevel::none:
      return {"--Ofast-compile=max"};
    case OptLevel::basic:
      return {"--Ofast-compile=mid"};
    case OptLevel::advanced:
      return {"--use_fast_math", "--extra-device-vectorization"};
    case OptLevel::aggressive:
      break;
  }
  return {};
}

void OptionSet::add(const std::vector<std::string>& words, const std::string& folder, std::string_view place) {
  reader_.read(words, folder, place,
               [&](const OptionSpec& spec, std::string_view value) { add_option(spec, value, folder); });
}

void OptionSet::add_option(const OptionSpec& spec, std::string_view value, const std::string& folder) {
  embeds_paths_ = embeds_paths_ || spec.use == Use::debug_setting;
  uses_own_files_ = uses_own_files_ || spec.use == Use::own_files;
  switch (spec.use) {
    case Use::setting:
    case Use::debug_setting:
    case Use::own_files: {
      // An option that stands for another takes that one's place.
      std::string spelling = canonical_spelling(spec, value);
      const OptionSpec* const slot = match_option(spelling)->spec;
      settings_[slot] = std::move(spelling);
      break;
    }
    case Use::list:
      if (spec.takes != Takes::options) {
        lists_.push_back(canonical_spelling(spec, value));
        break;
      }
      for (const std::string& piece : split_options(join(tool_words_in(value), " "))) {
        check_inner_option(&spec, piece);
        lists_.push_back(canonical_spelling(spec, piece));
      }
      break;
    case Use::warnings_as_errors:
      std::ranges::move(options_for_werror(value), std::back_inserter(lists_));
      break;
    case Use::host_options:
      add_host_words(tool_words_in(value), folder);
      break;
    case Use::define:
    case Use::undefine:
      for (const std::string& definition : definitions_in(value)) own_.add(spec, definition, folder);
      break;
    case Use::include_folder:
    case Use::forced_include:
      for (const std::string& path : paths_in(value, folder)) own_.add(spec, path, folder);
      break;
    case Use::untouched:
      add_untouched(value, folder);
      break;
    case Use::arch:
    case Use::nvcc_only:
    case Use::refused:
      throw not_supported(spec);
    case Use::ignored:
      add_ignored(spec, value);
      break;
  }
}

// `nvcc --dryrun` shows what each of these does to the preprocessor's command line.
void OptionSet::add_ignored(const OptionSpec& spec, std::string_view value) {
  const auto require = [&](bool is_allowed, const char* fix) {
    if (!is_allowed) throw Error(ErrorKind::input, fmt::format("--{} cannot be '{}'", spec.name, value), fix);
  };
  if (spec.name == "optimize") {
    const auto level = parse_integer(value);
    require(level.has_value(), "write a number, as in -O3");
    optimization_ = level > 0 ? "-O1" : "";
  } else if (spec.name == "default-stream") {
    per_thread_streams_ = value == "per-thread";
    require(per_thread_streams_ || value == "legacy" || value == "null", "write legacy or per-thread");
  } else if (spec.name == "x") {
    require(value == "cu", "write -x cu: NVRTC compiles only CUDA");
  } else if (spec.name == "machine") {
    require(value == "64", "write -m64: NVRTC builds only for 64 bits");
  } else if (spec.name == "expt-relaxed-constexpr") {
    implied_.emplace("__CUDACC_RELAXED_CONSTEXPR__=1");
  } else if (spec.name.ends_with("extended-lambda")) {
    implied_.emplace("__CUDACC_EXTENDED_LAMBDA__=1");
  } else if (spec.name == "no-exceptions") {
    add_host_words({"-fno-exceptions"}, "");
  } else if (spec.name == "pthread") {
    add_host_words({"-pthread"}, "");
  } else if (spec.name == "options-file-was-read") {
    options_files_.emplace(value);
  }
}

void OptionSet::add_host_words(const std::vector<std::string>& words, const std::string& folder) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (const auto match = match_host_option(*word)) {
      if (!match->value && word + 1 == words.end()) throw needs_value("the host compiler's " + *word);
      host_.add(*match->spec, match->value ? *match->value : *++word, folder);
    } else if (std::string_view list = *word; consume_prefix(list, "-Wp,")) {
      for (const std::string_view piece : split(list, ",")) {
        const auto macro = match_host_option(piece);
        if (!macro || !macro->value || !is_macro(*macro->spec)) {
          throw Error(ErrorKind::input, fmt::format("{} is not supported", *word),
                      "keep only -DNAME and -UNAME in it, and give the rest without -Wp");
        }
        last_.add(*macro->spec, *macro->value, folder);
      }
    } else if (word->starts_with("-std=")) {
      host_standard_ = *word;
    } else if (const std::vector<std::string> macros = macros_of_host_option(*word); word->starts_with("-O")) {
      host_optimization_ = *word;  // Only the last one counts.
    } else {
      implied_.insert(macros.begin(), macros.end());
    }
  }
}

// The option goes to NVRTC as it is, but what it means for the cache must still be heeded.
void OptionSet::add_untouched(std::string_view option, const std::string& folder) {
  const auto match = match_option(trim(option));  // NVRTC skips the blanks around an option.
  if (!match) {
    check_inner_option(nullptr, trim(option));
    untouched_.emplace_back(option);
    return;
  }
  const OptionSpec& spec = *match->spec;
  const std::string_view value = match->value.value_or("");
  if (match->needs_next_word()) {
    throw Error(ErrorKind::input, fmt::format("--nvrtc-option={} needs its value in the same word", option),
                fmt::format("write --nvrtc-option={}=VALUE", option));
  }
  if (is_macro(spec) || is_path(spec)) return own_.add(spec, value, folder);
  if (spec.use == Use::arch || (spec.use == Use::refused && contains(spec.name, "tile"))) {
    return add_option(spec, value, folder);
  }
  if (spec.takes == Takes::options) {
    for (const std::string& piece : split_options(value)) check_inner_option(&spec, piece);
  }
  embeds_paths_ = embeds_paths_ || spec.use == Use::debug_setting;
  uses_own_files_ =
      uses_own_files_ || spec.use == Use::own_files || spec.use == Use::refused || spec.use == Use::nvcc_only;
  untouched_.emplace_back(option);
}

void OptionSet::check_inner_option(const OptionSpec* tool, std::string_view option) {
  if (!is_cacheable_inner_option(tool, option)) uses_own_files_ = true;
}

void OptionSet::Preprocessing::add(const OptionSpec& spec, std::string_view value, const std::string& folder) {
  if (is_macro(spec)) {
    // NVRTC heeds only the last -D or -U of a name, so the order of different names does not matter.
    const std::size_t equals = value.find('=');
    const std::string_view head = trim(value.substr(0, equals));
    const std::string name = macro_name_in(spec, value);
    const std::string_view body = equals == std::string_view::npos ? "1" : value.substr(equals + 1);
    macros[name] = spec.use == Use::define ? fmt::format("-D{}={}", head, body) : "-U" + name;
    return;
  }
  const std::string path = absolute_path(join_path(folder, value));
  if (spec.use == Use::forced_include) {
    forced_includes.push_back(forced_include_for(value, folder));
  } else if (spec.name == "idirafter" || is_host_system_folder(path)) {
    last_folders.push_back(path);
  } else {
    (spec.short_name == "isystem" ? system_folders : include_folders).push_back(path);
  }
}

void OptionSet::Preprocessing::append(const Preprocessing& later) {
  for (const auto& [name, option] : later.macros) macros[name] = option;
  std::ranges::copy(later.include_folders, std::back_inserter(include_folders));
  std::ranges::copy(later.system_folders, std::back_inserter(system_folders));
  std::ranges::copy(later.last_folders, std::back_inserter(last_folders));
  std::ranges::copy(later.forced_includes, std::back_inserter(forced_includes));
}

std::vector<std::string> OptionSet::options_with(const Macros& macros) const {
  std::vector<std::string> options;
  options.reserve(settings_.size() + lists_.size() + macros.size() + untouched_.size());
  for (const auto& setting : settings_) options.push_back(setting.second);
  options.insert(options.end(), lists_.begin(), lists_.end());
  for (const auto& macro : macros) options.push_back(macro.second);
  options.insert(options.end(), untouched_.begin(), untouched_.end());
  return options;
}

// Returns NAME=VALUE for each macro that nvcc would define for these options, and on which the action may depend.
std::set<std::string> OptionSet::implied_macros(const Action& action) const {
  constexpr const char* per_thread = "CUDA_API_PER_THREAD_DEFAULT_STREAM=1";
  std::set<std::string> macros = implied_;
  if (const std::string& level = optimization_.empty() ? host_optimization_ : optimization_; !level.empty()) {
    std::ranges::move(macros_of_host_option(level), std::inserter(macros, macros.end()));
  }
  if (per_thread_streams_) macros.emplace(per_thread);

  // NVRTC's own header reads that macro for calls of the device runtime, which only code that will be linked can make.
  const auto is_for_linker = [](const std::string& option) {
    const auto match = match_option(option);
    return match && (match->spec->short_name == "rdc" || match->spec->short_name == "ewp");
  };
  std::erase_if(macros, [&](const std::string& macro) {
    const bool is_read_by_nvrtc = macro == per_thread && (action.target.output == OutputKind::lto_ir ||
                                                          std::ranges::any_of(action.options, is_for_linker));
    return !is_read_by_nvrtc && !may_depend_on_macro(action, macro.substr(0, macro.find('=')));
  });
  return macros;
}

// nvcc would preprocess for one standard, and compile for the other.
void OptionSet::refuse_other_host_standard() const {
  if (host_standard_.empty()) return;
  const auto own = settings_.find(match_option("--std")->spec);
  const std::string wanted = "-" + replace_all(host_standard_, "gnu++", "c++");
  if (wanted == (own != settings_.end() ? own->second : "--std=c++17")) return;
  throw Error(ErrorKind::input,
              fmt::format("the host compiler's {} is not the standard of the device code", host_standard_),
              fmt::format("give {} outside -Xcompiler", wanted));
}

void OptionSet::apply_to(Action& action) const {
  refuse_other_host_standard();
  Preprocessing all = host_;
  all.append(own_);
  all.append(last_);

  const std::vector<std::string> marks = add_folders(action, all.include_folders, all.system_folders, all.last_folders);
  action.forced_includes = all.forced_includes;
  for (ForcedInclude& header : action.forced_includes) prefer_include_folders(header, action);

  action.options = options_with(all.macros);
  if (const std::set<std::string> implied = implied_macros(action); !implied.empty()) {
    for (const std::string& macro : implied) all.macros.try_emplace(macro.substr(0, macro.find('=')), "-D" + macro);
    action.options = options_with(all.macros);
    // The worker does the same for the headers on disk.
    for (const InputFile& input : action.inputs) refuse_host_macros(action.options, input.content, input.name);
  }
  action.options.insert(action.options.end(), marks.begin(), marks.end());

  for (const std::string& path : options_files_) action.origin.files.push_back({.name = path, .path = path});
  action.embeds_paths = embeds_paths_;
  action.uses_own_files = uses_own_files_;
}

}  // namespace gpukern::nvrtc
