#include "tools/jitlink/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/action.h"
#include "base/error.h"
#include "base/strings.h"
#include "tools/cuda/options/assembler_options.h"
#include "tools/cuda/options/option_table.h"

namespace gpukern::jitlink {
namespace {

constexpr std::string_view kAssemblerOption = "-Xptxas=";

// An option of the compilers, and the linker's word for it. A value follows a word that ends in "=".
struct Counterpart {
  std::string_view compiler;
  std::string_view linker;
};

constexpr auto kCounterparts = std::to_array<Counterpart>({{"--ftz=true", "-ftz=1"},
                                                           {"--prec-div=false", "-prec-div=0"},
                                                           {"--prec-sqrt=false", "-prec-sqrt=0"},
                                                           {"--fmad=false", "-fma=0"},
                                                           {"--maxrregcount=", "-maxrregcount="},
                                                           {"--device-debug", "-g"},
                                                           {"--generate-line-info", "-lineinfo"},
                                                           {"--jump-table-density=", "-jump-table-density="},
                                                           {"--split-compile=", "-split-compile="},
                                                           {"--ptxas-options=", kAssemblerOption}});

// Returns the word `to` for an option that is spelled as `from`, or nothing for any other.
std::optional<std::string> translated(std::string_view option, std::string_view from, std::string_view to) {
  if (!consume_prefix(option, from) || (!option.empty() && !from.ends_with('='))) return std::nullopt;
  return std::string(to).append(option);
}

// Returns the options in their long spelling. Of each setting only the last is left, as only that counts.
std::vector<std::string> spelled_out(const std::vector<std::string>& options) {
  std::map<std::string_view, std::string> settings;
  std::vector<std::string> words;
  for (const std::string& option : options) {
    const auto match = match_option(option);
    if (!match) continue;
    const std::string value(match->value.value_or(""));
    if (match->spec->name == "ptxas-options") {
      for (const std::string& one : split_options(value)) words.push_back("--ptxas-options=" + one);
    } else {
      settings[match->spec->name] = value.empty() ? "" : "=" + value;
    }
  }
  if (settings.contains("use_fast_math"))
    settings.insert({{"ftz", "=true"}, {"prec-div", "=false"}, {"prec-sqrt", "=false"}});
  for (const auto& [name, value] : settings) words.push_back(fmt::format("--{}{}", name, value));
  return words;
}

}  // namespace

void check_option(const std::string& option) {
  if (std::string_view inner = option; consume_prefix(inner, kAssemblerOption)) {
    if (std::ranges::all_of(split_options(inner), is_plain_inner_option)) return;
  } else if (is_listed(
                 option,
                 "-lto -g -lineinfo -O0 -O1 -O2 -O3 -time -verbose -maxrregcount=* -ftz=* -prec-div=* -prec-sqrt=* "
                 "-fma=* -kernels-used=* -variables-used=* -optimize-unused-variables -split-compile=* "
                 "-split-compile-extended=* -jump-table-density=* --Ofast-compile=* -Ofc=* -device-stack-protector* "
                 "-Xnvvm=-opt=*")) {
    return;
  }
  throw Error(ErrorKind::input,
              fmt::format("the linker's option '{}' is not one that gpukern caches", abbreviated(option)),
              "leave it out; docs/linking.md lists the options");
}

Target take_target(std::vector<std::string>& options) {
  const bool gives_ptx = std::erase(options, "-ptx") > 0;
  std::erase(options, kNoCacheOption);
  const auto named = std::ranges::find_if(options, [](const std::string& word) { return word.starts_with("-arch="); });
  const auto target = named != options.end() ? Target::parse(named->substr(named->find('=') + 1)) : std::nullopt;
  const bool is_known =
      target && (target->output == OutputKind::cubin || (gives_ptx && target->output == OutputKind::ptx));
  if (!target || !is_known) throw Error(ErrorKind::input, "it names no architecture that gpukern knows");
  options.erase(named);
  std::ranges::for_each(options, check_option);
  return {target->arch, gives_ptx ? OutputKind::ptx : OutputKind::cubin};
}

std::vector<std::string> options_for(Target target) {
  std::vector<std::string> options{"-arch=" + target.name()};
  if (target.output == OutputKind::ptx) options.emplace_back("-ptx");
  return options;
}

std::vector<std::string> options_following(const std::vector<std::string>& compiler_options) {
  std::vector<std::string> options;
  for (const std::string& word : spelled_out(compiler_options)) {
    for (const auto& [compiler, linker] : kCounterparts) {
      if (auto option = translated(word, compiler, linker)) options.push_back(std::move(*option));
    }
  }
  return options;
}

std::string assembler_options_after(const std::vector<std::string>& link_options) {
  std::vector<std::string> options;
  for (const std::string& word : link_options) {
    for (const auto& [compiler, linker] : kCounterparts) {
      if (auto option = translated(word, linker, compiler)) options.push_back(std::move(*option));
    }
  }
  return assembler_options_among(options);
}

bool asks_for_messages(const std::vector<std::string>& options) {
  return std::ranges::any_of(options,
                             [](const std::string& word) { return is_listed(word, "-verbose -time -Xptxas=*"); });
}

}  // namespace gpukern::jitlink
