#include "tools/nvrtc/supplements.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/paths.h"
#include "base/roots.h"
#include "base/strings.h"
#include "tools/cuda/log.h"
#include "tools/nvrtc/actions.h"
#include "tools/nvrtc/host_layout.h"
#include "tools/nvrtc/log/errors.h"
#include "tools/nvrtc/needs.h"

namespace gpukern::nvrtc {
namespace {

constexpr std::string_view kRenamed = "__gpukern_renamed_";
constexpr std::string_view kDefaultDeviceOption = "--device-as-default-execution-space";

// NVRTC finds an in-memory header before any file, wherever the toolkit's folder comes in the search.
void add_header(Action& action, std::string_view name, std::string text) {
  if (std::ranges::count(action.headers(), name, &InputFile::name) > 0) return;
  action.inputs.push_back({std::string(name), std::move(text)});
}

void replace_header(Action& action, std::string_view name, const std::string& replacement) {
  add_header(action, name, fmt::format("#include \"{}\"\n", our_header(replacement)));
}

void replace_headers(Action& action, std::string_view folder) {
  for (const std::string_view name : headers_in(folder)) replace_header(action, name, join_path(folder, name));
}

// The program's own header of such a name comes first. Only a file on disk is found through "./".
void replace_small_headers(Action& action) {
  for (const std::string_view name : headers_in(kWholeFolder)) {
    add_header(action, name,
               fmt::format("#if __has_include(<./{0}>)\n#include <./{0}>\n#else\n#include \"{1}\"\n#endif\n", name,
                           our_header(join_path(kWholeFolder, name))));
  }
}

bool has_system_folders(const Action& action) {
  return std::ranges::any_of(action.options,
                             [](const std::string& option) { return option.starts_with(kSystemFolderOption); });
}

Action supplemented(Action action, const Needs& needs) {
  bool needs_prelude = false;
  const auto tell_prelude = [&](const char* macro) {
    action.options.push_back(fmt::format("-D{}", macro));
    needs_prelude = true;
  };
  for (const Need need : needs) {
    switch (need) {
      case Need::int128:
        action.options.emplace_back("--device-int128");
        break;
      case Need::float128:
        action.options.emplace_back("--device-float128");
        break;
      case Need::implicit_headers:
        tell_prelude("__GPUKERN_IMPLICIT_HEADERS");
        break;
      case Need::integers:
        tell_prelude("__GPUKERN_INTEGERS");
        break;
      case Need::renamed_math:
        tell_prelude("__GPUKERN_RENAMED_MATH");
        break;
      case Need::beside_toolkit:
        tell_prelude("__GPUKERN_BESIDE_TOOLKIT");
        replace_headers(action, "gpukern/stand_in/toolkit");
        break;
      case Need::device_cuda_h:
        replace_header(action, "cuda.h", "cuda.h");
        break;
      case Need::bundled_headers:
        // As with a toolkit's, the -isystem folders come before CUB and its kin.
        action.options.push_back(fmt::format(
            "{}{}/cccl", has_system_folders(action) ? "-Xcudafe=--sys_include=" : "--include-path=", kBundledFolder));
        action.options.push_back(fmt::format("--include-path={}", kBundledFolder));
        break;
      case Need::whole_headers:
        replace_small_headers(action);
        break;
      case Need::cccl:
        replace_headers(action, kCcclFolder);
        break;
      case Need::cutlass:
        replace_headers(action, kCutlassFolder);
        break;
      case Need::default_device:
        if (std::ranges::count(action.options, kDefaultDeviceOption) == 0)
          action.options.emplace_back(kDefaultDeviceOption);
        break;
    }
  }
  if (needs_prelude) {
    action.forced_includes.insert(action.forced_includes.begin(), {"", our_header("gpukern/stand_in/first.h")});
  }
  return action;
}

// A header that replaces another reads it through "./", where an earlier attempt read it by its usual name.
std::string usual_name(const Dependency& file) { return replace_all(file.path, "/./", "/"); }

// Maps the attempt's own number of each file to the one in `known`, if it is there.
std::map<std::uint32_t, std::uint32_t> numbers_of_known_files(const Dependencies& attempt,
                                                              const std::map<std::string, std::uint32_t>& known) {
  std::map<std::uint32_t, std::uint32_t> numbers;
  for (const Dependency& dependency : attempt) {
    if (dependency.kind != PathKind::file) continue;
    const auto found = known.find(usual_name(dependency));
    if (found != known.end()) numbers.try_emplace(dependency.identity, found->second);
  }
  return numbers;
}

// Returns the dependencies of the attempts as one list, with its files numbered as Dependency::identity says.
Dependencies merged(const std::vector<std::shared_ptr<const Dependencies>>& attempts) {
  Dependencies all;
  std::map<std::string, std::size_t> places;
  std::map<std::string, std::uint32_t> known_numbers;
  std::uint32_t files = 0;
  for (const auto& attempt : attempts) {
    if (!attempt) continue;
    std::map<std::uint32_t, std::uint32_t> numbers = numbers_of_known_files(*attempt, known_numbers);
    for (Dependency dependency : *attempt) {
      // The identity of the toolchain stands for the headers inside it.
      if (path_below(kBundledFolder, dependency.path)) continue;
      if (dependency.kind == PathKind::file) {
        const auto [number, is_new] = numbers.try_emplace(dependency.identity, files);
        if (is_new) ++files;
        dependency.identity = number->second;
        known_numbers.try_emplace(usual_name(dependency), dependency.identity);
      }
      // A path that changed between two attempts is listed with both answers, which no later check can match.
      const auto [place, is_new] = places.try_emplace(dependency.path, all.size());
      if (is_new || all[place->second] != dependency) all.push_back(std::move(dependency));
    }
  }
  return all;
}

// A symbol that others look up or link with must be the one that the source gives it.
bool has_renamed_symbol(Action action, Outcome outcome, const std::function<Outcome(const Action&)>& attempt) {
  constexpr const char* relocatable = "--relocatable-device-code=true";
  if (action.target.output == OutputKind::lto_ir) {  // Only PTX shows its symbols.
    action.target.output = OutputKind::ptx;
    if (std::ranges::count(action.options, relocatable) == 0) action.options.emplace_back(relocatable);
    outcome = attempt(action);
  }
  const bool is_linked = std::ranges::any_of(action.options, [&](const std::string& option) {
    return option == relocatable || option == "--extensible-whole-program";
  });
  const auto is_renamed = [&](std::string_view line) {
    if (!line.starts_with('.') || !contains(line, kRenamed)) return false;
    if (contains(line, ".func ")) return is_linked && (line.starts_with(".visible ") || line.starts_with(".extern "));
    const auto starts_it = [&](const char* start) { return line.starts_with(start); };
    return contains(line, ".entry ") ||
           std::ranges::any_of(std::array{".visible ", ".extern ", ".global ", ".const "}, starts_it);
  };
  return std::ranges::any_of(lines_of(outcome.image_of(OutputKind::ptx)), is_renamed) ||
         std::ranges::any_of(outcome.output.lowered_names,
                             [](const auto& name) { return contains(name.second, kRenamed); });
}

// Returns NVRTC's errors about the program's own host code, which -default-device has hidden.
std::string errors_of_host_code(const Action& action, Needs needs,
                                const std::function<Outcome(const Action&)>& attempt) {
  needs.erase(Need::default_device);
  Action strict = supplemented(action, needs);
  strict.options.emplace_back("-Xcudafe=--error_limit=100000");  // The libraries' own come first.
  const Outcome outcome = attempt(strict);
  std::string log;
  for (const LogMessage& error : errors_in(outcome.output.log)) {
    if (!is_programs_host_code(error)) continue;
    for (const std::string_view line : error.lines) log.append(line).append("\n");
  }
  return log;
}

void refuse(Outcome& outcome, Failure refusal) {
  outcome.output = {outcome.output.kind};
  outcome.by_products.clear();
  outcome.failure = std::move(refusal);
}

}  // namespace

Outcome compile_with_supplements(const Action& action, const Toolchain& toolchain,
                                 const std::function<Outcome(const Action&)>& attempt) {
  std::vector<std::shared_ptr<const Dependencies>> dependencies;
  std::optional<Uncacheable> uncacheable;
  const auto noted_attempt = [&](const Action& next) {
    Outcome outcome = attempt(next);
    dependencies.push_back(outcome.dependencies);
    if (outcome.uncacheable) uncacheable = outcome.uncacheable;
    return outcome;
  };

  Outcome last = noted_attempt(action);
  Needs given;
  for (Needs needs; (needs = needs_after(last, action, toolchain, given)) != given; given = needs) {
    last = noted_attempt(supplemented(action, needs));
  }
  if (given.empty()) return last;

  if (given.contains(Need::default_device) && last.failure &&
      std::ranges::any_of(errors_in(last.output.log), hints_at_host_code)) {
    last.output.log.insert(0, errors_of_host_code(action, given, noted_attempt));
  }
  if (given.contains(Need::renamed_math) && !last.failure &&
      has_renamed_symbol(supplemented(action, given), last, attempt)) {
    refuse(last, {ErrorKind::kernel,
                  "it calls pow, isfinite, isinf, isnan or signbit, and has one of those words in a symbol of its own, "
                  "so NVRTC cannot give the call the type that nvcc does",
                  "write the call with std::, as in std::pow(x, 2)"});
  }
  if (!last.failure && has_read(last, kUnlikeHostHeader)) {
    const auto refusal = refusal_of_layouts(noted_attempt(with_debug_info(supplemented(action, given))));
    if (refusal) refuse(last, *refusal);
  }
  last.dependencies = std::make_shared<const Dependencies>(merged(dependencies));
  last.uncacheable = std::move(uncacheable);
  last.change_outputs([](Output& output) { output.log = replace_all(output.log, kRenamed, ""); });
  return last;
}

}  // namespace gpukern::nvrtc
