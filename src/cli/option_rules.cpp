#include "cli/option_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>

#include "cli/own_options.h"
#include "util/error.h"
#include "util/strings.h"

namespace gpukern {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// "--output" of "-o,--output".
std::string_view long_name(const Option& option) {
  return std::string_view(option.names).substr(option.names.rfind(',') + 1);
}

// Each use of these adds to a list. Any other option holds one value.
bool adds_up(std::string_view name) {
  return is_among(
      name, {"--arch", "--each", "--each-define", "--name", "--kernel", "--map-folder", "--size", "--op", "--type"});
}

// These hold one value for each key, as in KEY=VALUE.
bool has_keys(std::string_view name) { return is_among(name, {"--set", "--header"}); }

// An empty value of these turns off the environment's.
bool may_be_empty(std::string_view name) { return is_among(name, {"--remote", "--nvrtc"}); }

struct Conflict {
  std::string_view ignored;
  std::string_view because_of;
  std::string_view except_for;  // A command for which both have an effect.
};

constexpr auto kConflicts = std::to_array<Conflict>({
    {"--verbose", "--quiet", "gpukern inspect"},
    {"--tuning", "--no-tuning", "gpukern tune"},
    {"--top", "--json", ""},
});

std::string fix_for_unused(const std::string& path, std::string_view name) {
  if (path == "gpukern run" && name == "--nvrtc") return "leave it out: the program keeps its own NVRTC";
  if (path == "gpukern run" && name == "--json") return "leave it out, or write it after -- if it is the program's";
  if (path.starts_with("gpukern cache") && name == "--remote") return "name a remote's folder with --cache-dir";
  return fmt::format("leave it out; `{} --help` lists the options that have one", path);
}

// The options that were typed, by their long names, and for those with keys by name and key.
class TypedOptions {
 public:
  void add(std::string_view name, std::string_view value) {
    if (name == "--exhaustive") {
      name = "--strategy";
      value = "exhaustive";
    }
    std::string place(name);
    if (has_keys(name)) place.append(" ").append(trim(value.substr(0, value.find('='))));
    const auto [earlier, is_new] = values_.try_emplace(place, value);
    if (is_new || earlier->second == value || adds_up(name)) return;
    // The values are not repeated, as a remote's may hold a password.
    throw Error(ErrorKind::input, place + " is given twice, with different values",
                name == "--nvrtc" ? "give it once, with a colon between the paths" : "keep one of them");
  }

  bool has(std::string_view name) const { return values_.contains(name); }

 private:
  std::map<std::string, std::string_view, std::less<>> values_;
};

void refuse_conflicts(const std::string& path, const TypedOptions& typed, bool has_operands) {
  for (const auto& [ignored, because_of, except_for] : kConflicts) {
    if (!typed.has(ignored) || !typed.has(because_of) || path == except_for) continue;
    throw Error(ErrorKind::input, fmt::format("{} has no effect with {}", ignored, because_of), "keep one of them");
  }
  if (path != "gpukern inspect" || has_operands) return;
  for (const char* const name : {"--remote", "--remote-timeout", "--no-compile"}) {
    if (!typed.has(name)) continue;
    throw Error(ErrorKind::input, fmt::format("{} has no effect on a listing", name), "name an input, or leave it out");
  }
}

}  // namespace

bool uses_setting(std::string_view path, const Option& setting) {
  const std::string_view name = long_name(setting);
  if (std::string_view task = path; consume_prefix(task, "gpukern cache ")) {
    return is_among(name, {"--cache-dir", "--read-only", "--json", "--quiet"}) ||
           (name == "--max-size" && is_among(task, {"stats", "trim"})) || (name == "--jobs" && task == "verify");
  }
  const bool is_for_compiling = is_among(name, {"--jobs", "--timeout", "--memory-limit"});
  const bool is_for_tuning = is_among(name, {"--tuning", "--no-tuning"});
  if (path == "gpukern compile") return !is_for_tuning;
  if (path == "gpukern inspect")
    return !is_for_compiling && !is_for_tuning && !is_among(name, {"--max-size", "--push"});
  // A program that uses the library reads the tuning variables.
  if (path == "gpukern run") return !is_for_compiling && !is_among(name, {"--nvrtc", "--json"});
  return true;
}

void refuse_ignored_options(const ChosenCommand& chosen, const std::vector<Option>& common) {
  OwnOptions own;
  own.add(common);
  own.add(chosen.command->options);
  TypedOptions typed;
  const auto add = [&](const Option& option, std::string_view value) {
    const std::string_view name = long_name(option);
    if (option.group == "Settings" && !uses_setting(chosen.path, option)) {
      throw Error(ErrorKind::input, fmt::format("{} has no effect on `{}`", name, chosen.path),
                  fix_for_unused(chosen.path, name));
    }
    if (!option.value_name.empty() && value.empty() && !may_be_empty(name)) {
      throw Error(ErrorKind::input, fmt::format("the value of {} is empty", name),
                  "write one, or leave the option out");
    }
    typed.add(name, value);
  };

  bool has_operands = false;
  for (auto word = chosen.words.begin(); word != chosen.words.end(); ++word) {
    const auto match = own.match(*word);
    has_operands = has_operands || !match;
    if (*word == "--") break;
    if (!match) continue;
    for (const Option* const before : match->switches_before) add(*before, "");
    add(*match->option, match->needs_next_word() ? *++word : match->value.value_or(""));
  }
  refuse_conflicts(chosen.path, typed, has_operands);
}

}  // namespace gpukern
