#include "tools/jitlink/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/strings.h"
#include "base/symbols.h"
#include "tools/jitlink/link.h"

namespace gpukern::jitlink {
namespace {

constexpr const char* kHowToGetRuntime =
    "install the device runtime, libcudadevrt.a, beside nvJitLink (conda-forge has it in cuda-cudart-static), or name "
    "that file as a unit";

// Returns the text in quotes after `phrase` in the line, or an empty one.
std::string quoted_after(std::string_view line, std::string_view phrase) {
  const std::size_t start = line.find(std::string(phrase) + " '");
  if (start == std::string_view::npos) return "";
  return std::string(split(line.substr(start + phrase.size() + 2), "'").front());
}

std::vector<std::string> names_of(const Action& action, const std::function<bool(std::size_t)>& is_wanted) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < action.inputs.size(); ++i) {
    if (is_wanted(i)) names.push_back(action.inputs[i].name);
  }
  return names;
}

bool is_of_device_runtime(const std::string& symbol) {
  return is_listed(symbol,
                   "__cuda* cudaGet* cudaLaunch* cudaCG* cudaGraph* cudaMalloc cudaFree cudaDevice* cudaStream*");
}

std::optional<Failure> explain_unlike_archs(const Action& action) {
  for (const InputFile& input : action.inputs) {
    const auto names = unfit_targets(targets_in(input.content), action.target.arch);
    if (!names) continue;
    return Failure{ErrorKind::input,
                   fmt::format("{} has code only for {}, which cannot be part of a program for {}", input.name, *names,
                               action.target.name()),
                   fmt::format("compile it for architecture {}, or give its source", action.target.arch.name())};
  }
  return std::nullopt;
}

std::optional<Failure> explain_refusal(std::string_view log, const std::string& unit, const Toolchain& toolchain) {
  const auto failure = [&](std::string_view cause, const char* fix) {
    return Failure{ErrorKind::input, fmt::format("{} {}", unit, cause), fix};
  };
  if (contains(log, "newer version of nvJitLink") || contains(log, "Unsupported .version") ||
      contains(log, "newer than toolkit")) {
    return failure(fmt::format("comes from a later toolkit than nvJitLink {}", toolchain.version()),
                   "name a later linker with --nvjitlink, or compile it with the linker's release");
  }
  if (contains(log, "without LTO")) return failure("holds only LTO IR", "add --lto, or \"lto\": true in a manifest");
  if (contains(log, "arch newer than") || contains(log, "higher than default SM"))
    return failure("has code only for a later architecture", "compile it for this one too");
  if (contains(log, "nvvmAdd") || contains(log, ": parse "))
    return failure("is cut short or damaged, or comes from a later toolkit", "build or copy it again");
  if (contains(log, "bad input"))
    return failure("has no code that this linker can use for the architecture",
                   "compile it for this one, with the linker's release");
  return std::nullopt;
}

std::optional<Failure> explain_undefined(std::string_view log, const Action& action, const SymbolReader& read_symbols) {
  std::map<std::string, std::set<std::string>> users;
  for (const std::string_view line : lines_of(log)) {
    for (const char* const phrase : {"Undefined reference to", "extern function", "extern variable"}) {
      if (const std::string symbol = quoted_after(line, phrase); !symbol.empty())
        users[symbol].insert(quoted_after(line, "' in"));
    }
  }
  if (users.empty()) return std::nullopt;

  const std::vector<CubinSymbols> symbols = read_symbols();
  std::vector<std::string> phrases;
  for (const auto& entry : users) {
    std::vector<std::string> units = names_of(action, [&](std::size_t i) {
      return symbols[i].needed.contains(entry.first) || entry.second.contains(action.inputs[i].name);
    });
    const bool is_known = !units.empty();
    if (!is_known) units = names_of(action, [](std::size_t /*i*/) { return true; });
    phrases.push_back(fmt::format("{} is used in {}, and no unit defines it", demangle(entry.first),
                                  join_some(units, 4, is_known ? " and " : " or ")));
  }
  const bool needs_runtime =
      std::ranges::any_of(users, [](const auto& entry) { return is_of_device_runtime(entry.first); });
  return Failure{ErrorKind::kernel, join_some(phrases, 4, "; "),
                 needs_runtime ? kHowToGetRuntime
                               : "add the unit that defines it, compiled with -rdc=true, and check that the two agree "
                                 "on its types and on extern \"C\""};
}

// The optimiser's message starts with the later of the two units.
std::optional<Failure> explain_duplicates(std::string_view log, const Action& action,
                                          const SymbolReader& read_symbols) {
  std::map<std::string, std::vector<std::string>> definers;
  const std::vector<CubinSymbols> symbols = read_symbols();
  for (std::size_t i = 0; i < symbols.size(); ++i) {
    for (const std::string& symbol : symbols[i].defined) definers[symbol].push_back(action.inputs[i].name);
  }
  std::erase_if(definers, [](const auto& entry) { return entry.second.size() < 2; });
  for (const std::string_view line : lines_of(log)) {
    if (const std::string symbol = quoted_after(line, "Multiple definition of"); !symbol.empty())
      definers.insert({symbol, {quoted_after(line, "first defined in"), quoted_after(line, "' in")}});
    if (const std::string symbol = quoted_after(line, "Linking globals named"); !symbol.empty())
      definers.insert({symbol, {std::string(line.substr(0, line.find(": link error"))), "an earlier unit"}});
  }
  if (definers.empty()) return std::nullopt;

  std::vector<std::string> phrases;
  phrases.reserve(definers.size());
  for (const auto& [symbol, units] : definers)
    phrases.push_back(fmt::format("{} is defined in both {} and {}", demangle(symbol), units[0], units[1]));
  return Failure{ErrorKind::kernel, join_some(phrases, 4, "; "), "keep one definition, or make it static or inline"};
}

// The optimiser does not always say which unit it could not read. That one gives no symbols.
Failure explain_damaged_lto_ir(const Action& action, const SymbolReader& read_symbols) {
  const std::vector<CubinSymbols> symbols = read_symbols();
  const std::vector<std::string> units = names_of(action, [&](std::size_t i) { return symbols[i].defined.empty(); });
  return {ErrorKind::input, (units.empty() ? "a unit" : join_some(units, 4, " or ")) + " is cut short or damaged",
          "build or copy it again"};
}

std::optional<Failure> explain(const Outcome& outcome, const Action& action, const Toolchain& toolchain,
                               const SymbolReader& read_symbols) {
  const std::string& log = outcome.output.log;
  const std::string& cause = outcome.failure->cause;
  if (contains(cause, "crashed") || contains(log, "multiply defined") || contains(log, "Multiple definition"))
    return explain_duplicates(log + cause, action, read_symbols);
  if (log.empty()) return std::nullopt;
  if (auto failure = explain_unlike_archs(action)) return failure;
  if (contains(log, "-ptx requires") ||
      (action.target.output == OutputKind::ptx && has_input(action, InputType::ptx))) {
    return Failure{ErrorKind::input, "a link gives PTX only if every unit is LTO IR, and none needs the device runtime",
                   fmt::format("link for sm_{}", action.target.arch.name())};
  }
  for (const InputFile& input : action.inputs) {
    if (cause != input.name && !contains(log, input.name + ": parse ")) continue;
    if (auto failure = explain_refusal(log, input.name, toolchain)) return failure;
  }
  if (contains(log, "NO_MODULE_IN_PROGRAM"))
    return Failure{ErrorKind::input, "no unit holds LTO IR", "leave out --lto, or compile the units with -dlto"};
  if (contains(log, "Invalid abbrev") || contains(log, "Invalid record") || contains(log, "Malformed"))
    return explain_damaged_lto_ir(action, read_symbols);
  return explain_undefined(log, action, read_symbols);
}

}  // namespace

void explain_failure(Outcome& outcome, const Action& action, const Toolchain& toolchain,
                     const SymbolReader& read_symbols) {
  Failure& failure = outcome.failure.value();
  if (auto explained = explain(outcome, action, toolchain, read_symbols)) {
    failure = std::move(*explained);
    outcome.output.log.clear();
  } else if (failure.cause.empty()) {
    failure.cause = "nvJitLink cannot link it";
  } else if (std::ranges::count(action.inputs, failure.cause, &InputFile::name) > 0) {
    failure = {ErrorKind::input, "nvJitLink cannot read " + failure.cause,
               "if it is cut short, build or copy it again"};
  }
}

std::optional<Failure> failure_of_duplicates(const Action& action, const SymbolReader& read_symbols) {
  return explain_duplicates("", action, read_symbols);
}

bool lacks_device_runtime(const Failure& failure) { return failure.fix == kHowToGetRuntime; }

}  // namespace gpukern::jitlink
