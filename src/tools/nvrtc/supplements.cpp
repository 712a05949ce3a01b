#include "tools/nvrtc/supplements.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/embedded.h"
#include "base/paths.h"
#include "base/roots.h"
#include "base/strings.h"
#include "tools/nvrtc/actions.h"

namespace gpukern::nvrtc {
namespace {

// What a program may lack under plain NVRTC. The files in kernels/include/gpukern/stand_in explain the needs that
// concern the standard headers.
enum class Need {
  int128,
  float128,
  implicit_headers,  // Those that nvcc includes by itself, before the program.
  integers,          // <stdint.h>, before the program.
  renamed_math,      // nvcc's overloads of pow, isnan and their kin.
  beside_toolkit,    // The toolkit's headers must leave the standard types and macros as they are.
  device_cuda_h,     // Our <cuda.h>, although an -I folder has the toolkit's.
  bundled_headers,
};
using Needs = std::set<Need>;
using Names = std::initializer_list<std::string_view>;

constexpr std::string_view kRenamed = "__gpukern_renamed_";

std::string our_header(std::string_view name) { return fmt::format("{}/include/{}", kEmbeddedFolder, name); }

bool has_read(const Outcome& attempt, std::string_view ending) {
  return attempt.dependencies && std::ranges::any_of(*attempt.dependencies, [&](const Dependency& dependency) {
           return dependency.kind == PathKind::file && dependency.path.ends_with(ending);
         });
}

// The quoted name that follows `words` in a message; empty if there is none.
std::string_view name_after(std::string_view message, std::string_view words) {
  const std::size_t start = message.find(fmt::format("{} \"", words));
  return start == std::string_view::npos ? "" : split(message.substr(start + words.size() + 2), "\"").front();
}

// Whether `name` is a word of the code of one of our `headers`. Their private names all start with an underscore.
bool is_offered(std::string_view name, Names headers) {
  if (name.empty()) return false;
  for (const std::string_view header : headers) {
    for (const std::string_view line : lines_of(find_embedded(our_header(header))->content)) {
      const std::vector<std::string_view> words = split(line.substr(0, line.find("//")), " ,;:(){}<>&*");
      if (std::ranges::count(words, name) > 0) return true;
    }
  }
  return false;
}

bool is_toolkit_header(std::string_view name) {
  return std::ranges::any_of(std::array{"cuda/", "cuda_", "cub/", "thrust/", "nv/", "crt/", "cooperative_groups",
                                        "cuComplex.h", "math_constants.h", "mma.h", "vector_types.h"},
                             [&](const char* start) { return name.starts_with(start); });
}

// Adds the need that an error shows, if it is about a name that nvcc would have known.
void add_needs_of_name(std::string_view error, Needs& needs) {
  const std::string_view in_std = name_after(error, "namespace \"std\" has no member");
  std::string_view name = in_std;
  if (name.empty()) name = name_after(error, "global scope has no");
  if (name.empty() && error.ends_with("is undefined")) name = name_after(error, "identifier");

  if (is_offered(name,
                 {"gpukern/stand_in/macros.h", "math.h", "stddef.h", "stdio.h", "stdlib.h", "sys/types.h", "time.h"}) ||
      is_offered(name,
                 {"gpukern/stand_in/infinity.h", "gpukern/stand_in/long_limits.h", "gpukern/stand_in/offsetof.h"}) ||
      is_offered(in_std, {"algorithm", "limits", "stdarg.h", "string.h", "type_traits", "utility"})) {
    needs.insert(Need::implicit_headers);
  } else if (is_offered(name, {"stdint.h"})) {
    needs.insert(Need::integers);
  }
}

void add_needs_of_headers(std::string_view error, const Outcome& attempt, Needs& needs) {
  add_needs_of_name(error, needs);
  const bool lacks_overload =
      is_offered(name_after(error, "more than one instance of overloaded function"), {"math.h"});
  if ((lacks_overload && !has_read(attempt, "/math.h")) || contains(error, "needs nvcc's implicit headers") ||
      (is_embedded_path(error) && contains(error, "redefinition of macro"))) {
    needs.insert(Need::implicit_headers);
  }
  if (contains(error, "this call needs nvcc's overloads")) needs.insert(Need::renamed_math);
  if (contains(error, "/cuda.h(") && contains(attempt.output.log, "CUresult CUDAAPI cuInit(")) {
    needs.insert(Need::device_cuda_h);
  }
}

Needs needs_after(const Outcome& attempt, const Action& action, const Toolchain& toolchain, Needs needs) {
  if (attempt.failure && !attempt.failure->cause.empty()) return needs;
  const bool has_bundle = toolchain.release >= 13030;
  for (const std::string_view line : lines_of(attempt.output.log)) {
    if (!attempt.failure || line.starts_with(' ') || !contains(line, "error")) continue;
    if (contains(line, "\"--device-int128\"")) needs.insert(Need::int128);
    if (contains(line, "\"--device-float128\"")) needs.insert(Need::float128);
    if (!action.default_includes) continue;
    add_needs_of_headers(line, attempt, needs);
    if (has_bundle && is_toolkit_header(name_after(line, "cannot open source file"))) {
      needs.insert(Need::bundled_headers);
    }
  }

  // This is needed even after a success, in which int64_t was long long.
  const bool has_our_headers = has_read(attempt, "gpukern/stand_in/base.h") || needs.contains(Need::implicit_headers) ||
                               needs.contains(Need::integers);
  const auto declares_integers = [&](const char* header) { return has_read(attempt, header); };
  if (action.default_includes && has_our_headers &&
      std::ranges::any_of(
          std::array{"/cuda/std/detail/__config", "/cuda_pipeline_helpers.h", "/cuda_awbarrier_helpers.h"},
          declares_integers)) {
    needs.insert(Need::beside_toolkit);
  }
  return needs;
}

// NVRTC finds an in-memory header before any file, wherever the toolkit's folder comes in the search.
void replace_header(Action& action, std::string_view name, const std::string& replacement) {
  if (std::ranges::count(action.headers(), name, &InputFile::name) > 0) return;
  action.inputs.push_back({std::string(name), fmt::format("#include \"{}\"\n", our_header(replacement))});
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
        for (const char* name : {"cuda/std/climits", "cuda/std/cmath", "cuda/std/cstdint", "cuda_awbarrier_helpers.h",
                                 "cuda_pipeline_helpers.h"}) {
          replace_header(action, name, join_path("gpukern/stand_in/toolkit", name));
        }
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
    }
  }
  if (needs_prelude) {
    action.forced_includes.insert(action.forced_includes.begin(), {"", our_header("gpukern/stand_in/first.h")});
  }
  return action;
}

// Returns the dependencies of the attempts as one list, with its files numbered as Dependency::identity says.
Dependencies merged(const std::vector<std::shared_ptr<const Dependencies>>& attempts) {
  Dependencies all;
  std::map<std::string, std::size_t> places;
  std::uint32_t files = 0;
  for (const auto& attempt : attempts) {
    if (!attempt) continue;
    std::map<std::uint32_t, std::uint32_t> numbers;
    for (const Dependency& dependency : *attempt) {
      const auto known = places.find(dependency.path);
      if (known == places.end() || dependency.kind != PathKind::file) continue;
      numbers.try_emplace(dependency.identity, all[known->second].identity);
    }
    for (Dependency dependency : *attempt) {
      // The identity of the toolchain stands for the headers inside it.
      if (path_below(kBundledFolder, dependency.path)) continue;
      if (dependency.kind == PathKind::file) {
        const auto [number, is_new] = numbers.try_emplace(dependency.identity, files);
        if (is_new) ++files;
        dependency.identity = number->second;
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

}  // namespace

Outcome compile_with_supplements(const Action& action, const Toolchain& toolchain,
                                 const std::function<Outcome(const Action&)>& attempt) {
  Outcome last = attempt(action);

  Needs given;
  std::vector<std::shared_ptr<const Dependencies>> dependencies;
  for (Needs needs; (needs = needs_after(last, action, toolchain, given)) != given; given = needs) {
    Outcome earlier = std::exchange(last, attempt(supplemented(action, needs)));
    dependencies.push_back(std::move(earlier.dependencies));
    if (!last.uncacheable) last.uncacheable = std::move(earlier.uncacheable);
  }
  if (given.empty()) return last;

  dependencies.push_back(std::move(last.dependencies));
  last.dependencies = std::make_shared<const Dependencies>(merged(dependencies));
  if (given.contains(Need::renamed_math) && !last.failure &&
      has_renamed_symbol(supplemented(action, given), last, attempt)) {
    last.output = {action.target.output};
    last.by_products.clear();
    last.failure = Failure{ErrorKind::kernel,
                           "it calls pow, isfinite, isinf, isnan or signbit, and has one of those words in a symbol of "
                           "its own, so NVRTC cannot give the call the type that nvcc does",
                           "write the call with std::, as in std::pow(x, 2)"};
  }
  last.change_outputs([](Output& output) { output.log = replace_all(output.log, kRenamed, ""); });
  return last;
}

}  // namespace gpukern::nvrtc
