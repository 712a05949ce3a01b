#include "tools/nvrtc/needs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <initializer_list>

#include "base/embedded.h"
#include "base/paths.h"
#include "base/roots.h"
#include "base/strings.h"
#include "tools/nvrtc/log/errors.h"

namespace gpukern::nvrtc {
namespace {

using Names = std::initializer_list<std::string_view>;

// The libcu++ and Thrust of earlier releases lack too much.
constexpr int kFirstWithLibraries = 12090;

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

bool lies_in(const LogMessage& error, Names libraries) {
  const std::string file = fmt::format("/{}", error.place->file);
  return std::ranges::any_of(libraries,
                             [&](std::string_view name) { return contains(file, fmt::format("/{}/", name)); });
}

bool mentions(const LogMessage& error, std::string_view words) {
  return std::ranges::any_of(error.lines, [&](std::string_view line) { return contains(line, words); });
}

bool lacks_default_device(const std::vector<LogMessage>& errors) {
  const auto is_meant_for_device = [](const LogMessage& error) {
    const HostCode kind = host_code_in(error);
    return kind == HostCode::lambda || (kind == HostCode::unmarked_function && lies_in(error, {"cute", "cutlass"}));
  };
  return std::ranges::any_of(errors, is_meant_for_device) && std::ranges::none_of(errors, is_programs_host_code);
}

// An attempt stops at the first standard header, but after one of these the next is sure to fail too.
bool has_read_host_cccl(const Outcome& attempt) {
  return std::ranges::any_of(std::array{"/cub/cub.cuh", "/thrust/binary_search.h", "/thrust/complex.h",
                                        "/thrust/execution_policy.h", "/thrust/random.h", "/thrust/sort.h"},
                             [&](const char* header) { return has_read(attempt, header); });
}

bool is_fault_of_cccl(const LogMessage& error) {
  if (contains(error.statement, "cannot bind to non-public member \"cuda::std::")) return true;  // Of a zip_iterator.
  // An error in a template that is being instantiated is more likely the program's.
  return lies_in(error, {"thrust", "cub"}) && !mentions(error, "detected during");
}

bool shows_small_header(const LogMessage& error, const Action& action) {
  const std::string_view statement = error.statement;
  std::string_view name = name_after(statement, "namespace \"std\" has no member");
  if (statement.ends_with("is undefined") && contains(action.program().content, "using namespace std")) {
    name = name_after(statement, "identifier");
  }
  if (is_offered(name, {"gpukern/whole/algorithm", "gpukern/whole/array", "gpukern/whole/cmath", "functional",
                        "iterator", "gpukern/whole/type_traits", "gpukern/whole/utility"})) {
    return true;
  }
  // This is a name that has its _v from a macro, a missing overload, or a missing member or operator.
  if (name.ends_with("_v")) return is_offered(name.substr(0, name.size() - 2), {"gpukern/whole/type_traits"});
  if (contains(statement, "no instance of")) {
    return is_among(name_after(statement, contains(statement, "overloaded") ? "function" : "template"),
                    {"std::clamp", "std::max", "std::min", "std::minmax", "std::move", "std::swap"});
  }
  return contains(statement, "\"std::array") || contains(statement, "binding names") ||
         contains(statement, " bind to") || contains(statement, "<compare> must be included") ||
         (contains(statement, "no operator") && mentions(error, "std::array<")) ||
         (contains(statement, "operat") && mentions(error, "std::byte"));
}

// Its path is a root's label and its name, where libcu++'s has folders between them.
bool has_read_our_utility(const Outcome& attempt) {
  return attempt.dependencies && std::ranges::any_of(*attempt.dependencies, [](const Dependency& header) {
           return header.kind == PathKind::file && header.path.substr(header.path.find('/') + 1) == "utility";
         });
}

void add_needs_of_cccl(const Outcome& attempt, const Action& action, Needs& needs) {
  needs.insert({Need::cccl, Need::beside_toolkit, Need::default_device});
  // It calls ::isnan, which the attempt may not have come to.
  if (has_read(attempt, "/thrust/complex.h") || contains(action.program().content, "<thrust/complex.h>")) {
    needs.insert(Need::renamed_math);
  }
}

// These follow from the headers that a failed attempt read. To give them at once saves whole compiles.
void add_foreseen_needs(const Outcome& attempt, const Action& action, const Needs& given, Needs& needs) {
  if (has_read_host_cccl(attempt)) add_needs_of_cccl(attempt, action, needs);
  if (given.contains(Need::beside_toolkit) || !needs.contains(Need::beside_toolkit)) return;
  if (has_read(attempt, "/cute/tensor.hpp")) needs.insert({Need::cutlass, Need::default_device});
  if (has_read(attempt, "gpukern/mapping/libcudacxx.h")) needs.insert(Need::whole_headers);
}

void add_needs_of_libraries(const Outcome& attempt, const Action& action, const std::vector<LogMessage>& errors,
                            Needs& needs) {
  for (const LogMessage& error : errors) {
    if (is_fault_of_cccl(error)) add_needs_of_cccl(attempt, action, needs);
    if (error.place->file.ends_with("/floating_point_nvrtc.h")) needs.insert(Need::cutlass);
    if (shows_small_header(error, action)) {
      needs.insert({Need::whole_headers, Need::beside_toolkit});
      if (!has_read_our_utility(attempt)) needs.insert(Need::implicit_headers);
    }
  }
}

}  // namespace

Needs needs_after(const Outcome& attempt, const Action& action, const Toolchain& toolchain, const Needs& given) {
  if (attempt.failure && !attempt.failure->cause.empty()) return given;
  Needs needs = given;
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
  if (!attempt.failure) return needs;

  const bool has_libraries = action.default_includes && toolchain.release >= kFirstWithLibraries;
  if (has_libraries) add_foreseen_needs(attempt, action, given, needs);
  // The rest are dear, and what the program has lacked so far may have caused the errors that suggest them.
  if (needs != given) return needs;
  const std::vector<LogMessage> errors = errors_in(attempt.output.log);
  if (has_libraries) add_needs_of_libraries(attempt, action, errors, needs);
  if (lacks_default_device(errors)) needs.insert(Need::default_device);
  return needs;
}

// These libraries leave functions unmarked that are meant for both sides.
bool is_programs_host_code(const LogMessage& error) {
  const HostCode kind = host_code_in(error);
  return kind != HostCode::none && kind != HostCode::lambda &&
         !lies_in(error, {"cute", "cutlass", "thrust", "cub", "cuda/std"});
}

std::string our_header(std::string_view name) { return fmt::format("{}/include/{}", kEmbeddedFolder, name); }

bool has_read(const Outcome& attempt, std::string_view ending) {
  return attempt.dependencies && std::ranges::any_of(*attempt.dependencies, [&](const Dependency& dependency) {
           return dependency.kind == PathKind::file && dependency.path.ends_with(ending);
         });
}

std::vector<std::string_view> headers_in(std::string_view folder) {
  const std::string start = join_path("include", folder);
  std::vector<std::string_view> names;
  for (const EmbeddedFile& file : embedded_files()) {
    if (const auto name = path_below(start, file.name)) names.push_back(*name);
  }
  return names;
}

}  // namespace gpukern::nvrtc
