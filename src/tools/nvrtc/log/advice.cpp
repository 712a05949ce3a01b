// After one mistake the compiler may misread all that follows, and then calls a kernel a host variable, say. So the
// advice goes by the first error, and trusts a later one only where nothing before it can have caused it.
#include "tools/nvrtc/log/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/embedded.h"
#include "base/files.h"
#include "base/lexer.h"
#include "base/paths.h"
#include "base/source_text.h"
#include "base/strings.h"
#include "tools/cuda/diagnostics.h"
#include "tools/cuda/log.h"
#include "tools/nvrtc/log/errors.h"

namespace gpukern::nvrtc {
namespace {

struct Advice {
  std::string cause;
  std::string fix;
};

bool is_word_of(std::string_view word, std::string_view words) {
  return is_identifier(word) && contains(words, fmt::format(" {} ", word));
}

// A name with no extension is otherwise as likely to be a slip of the pen.
bool is_cpp_standard_header(std::string_view name) {
  constexpr std::string_view names =
      " algorithm any array atomic barrier bit bitset cassert cctype cerrno cfenv cfloat charconv chrono cinttypes"
      " climits clocale cmath codecvt compare complex concepts condition_variable coroutine csetjmp csignal cstdarg"
      " cstddef cstdint cstdio cstdlib cstring ctime cuchar cwchar cwctype deque exception execution expected"
      " filesystem format forward_list fstream functional future initializer_list iomanip ios iosfwd iostream istream"
      " iterator latch limits list locale map mdspan memory memory_resource mutex new numbers numeric optional ostream"
      " print queue random ranges ratio regex scoped_allocator semaphore set shared_mutex source_location span sstream"
      " stack stdexcept stop_token streambuf string string_view syncstream system_error thread tuple type_traits"
      " typeindex typeinfo unordered_map unordered_set utility valarray variant vector version ";
  return is_word_of(name, names);
}

// nvcc lets device code use these, and gpukern's headers lack them. It refuses std::function and the like too.
bool is_only_in_nvccs_std(std::string_view name) {
  return is_word_of(name,
                    " aligned_union allocator_traits basic_common_reference basic_string_view bind char_traits"
                    " compare_three_way is_nothrow_invocable_r is_nothrow_invocable_r_v is_nothrow_swappable"
                    " is_nothrow_swappable_v launder lexicographical_compare_three_way piecewise_construct"
                    " three_way_comparable unwrap_ref_decay_t unwrap_reference_t ");
}

bool has_library_operands(std::string_view line) {
  return contains(line, "operand types are") && contains(line, "std::");
}

bool is_of_calendar(std::string_view statement) {
  const bool is_absent = statement.ends_with("is undefined") || contains(statement, "has no member");
  return is_absent && std::ranges::any_of(split(statement, "\""), [](std::string_view word) {
           return is_listed(
               word,
               "year year_month* month month_day* day weekday* sys_days hh_mm_ss steady_clock high_resolution_clock");
         });
}

// The host's compiler searches these folders, and NVRTC does not.
bool is_system_header(const std::string& name) {
  if (name.starts_with("bits/") || name == "omp.h") return true;  // These are in folders of its own.
  std::vector<std::string> folders = matching_paths("/usr/include", "*-linux-gnu");
  folders.insert(folders.end(), {"/usr/include", "/usr/local/include"});
  return std::ranges::any_of(folders,
                             [&](const std::string& folder) { return is_regular_file(join_path(folder, name)); });
}

// CUDA's headers come in three packages. Returns a header that the package of `name` always has, if it is in one.
const char* fellow_cuda_header(std::string_view name) {
  const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
  };
  if (starts_with_any({"cuda/", "cub/", "thrust/", "nv/"})) return "cuda/std/cstdint";
  if (starts_with_any({"crt/"})) return "crt/host_defines.h";
  const bool is_runtimes = starts_with_any(
      {"cuda_fp", "cuda_bf16.h", "cuda_runtime", "cooperative_groups", "mma.h", "math_constants.h", "vector_types.h"});
  return is_runtimes ? "cuda_fp16.h" : nullptr;
}

// Returns what the statement has between its first two quotation marks.
std::string_view name_in(const LogMessage& error) {
  const std::vector<std::string_view> parts = split(error.statement, "\"");
  return parts.size() > 2 ? parts[1] : std::string_view();
}

bool is_undefined_name(const LogMessage& error) { return error.statement.ends_with("\" is undefined"); }

bool is_syntax_error(const LogMessage& error) { return contains(error.statement, ": expected "); }

std::string_view name_at(const LogMessage& error) {
  const std::string_view text = error.pointed_at();
  return text.substr(0, std::ranges::find_if_not(text, is_identifier_character) - text.begin());
}

class Adviser {
 public:
  Adviser(std::string_view log, const Action& action, const Roots& roots)
      : log_(log), action_(action), roots_(roots), errors_(errors_in(log)) {}

  std::optional<Advice> advise() const {
    if (errors_.empty()) return std::nullopt;
    for (const auto rule :
         {&Adviser::clashing_macro, &Adviser::device_runtime, &Adviser::host_code, &Adviser::missing_header,
          &Adviser::host_part_of_library, &Adviser::missing_feature, &Adviser::slip}) {
      if (auto advice = (this->*rule)()) return advice;
    }
    return std::nullopt;
  }

 private:
  std::optional<Advice> clashing_macro() const {
    const LogMessage& error = errors_.front();
    const bool is_nvrtcs = error.place->file == kNvrtcOwnHeader;
    // A directive, such as #error, may name a macro without being harmed by it.
    if ((!is_nvrtcs && !is_in_toolkit(error)) || trim(error.quoted()).starts_with('#')) return std::nullopt;
    for (const std::string_view text : {error.pointed_at(), error.quoted()}) {
      Lexer lexer(text);
      while (const auto token = lexer.next()) {
        if (token->kind != TokenKind::identifier || !is_defined_by_option(token->text)) continue;
        return Advice{fmt::format("-D{} replaces a name that {} uses", token->text,
                                  is_nvrtcs ? "NVRTC's own header" : "the header " + header_of(error)),
                      fmt::format("rename the macro, or write ${0}$ in the source and give it with --set {0}=VALUE",
                                  token->text)};
      }
    }
    return std::nullopt;
  }

  // NVRTC declares the device runtime only for relocatable code.
  std::optional<Advice> device_runtime() const {
    const LogMessage& error = errors_.front();
    constexpr const char* fix =
        "add --link, which also adds the device runtime; or pass -rdc=true, and link it yourself";
    if (contains(error.statement, "device-side kernel launch could not be processed")) {
      return Advice{"a launch from device code needs relocatable device code", fix};
    }
    const std::string_view name = name_in(error);
    if (name == "cudaDeviceSynchronize" && is_undefined_name(error)) {
      return Advice{"CUDA 12 removed cudaDeviceSynchronize from device code",
                    "launch the work that must wait into cudaStreamTailLaunch, with -rdc=true"};
    }
    const bool is_relocatable = std::ranges::count(action_.options, "--relocatable-device-code=true") > 0;
    if (is_relocatable || !name.starts_with("cuda") || !is_undefined_name(error)) return std::nullopt;
    const auto declarations = try_read_file(toolkit_header("cuda_device_runtime_api.h"), kMaxSourceBytes);
    if (!declarations || !contains(*declarations, fmt::format("CUDARTAPI {}(", name))) return std::nullopt;
    return Advice{fmt::format("{} is part of the device runtime, which needs relocatable device code", name), fix};
  }

  std::optional<Advice> host_code() const {
    std::set<HostCode> found;
    for (const LogMessage& error : errors_) {
      const HostCode kind = host_code_in(error);
      if (kind == HostCode::none) {
        if (is_syntax_error(error)) break;
      } else if (kind != HostCode::lambda && (kind != HostCode::variable || is_sound_variable(error))) {
        if (found.empty() && is_in_toolkit(error)) return host_library(error, "holds host code");
        found.insert(kind);
      }
    }
    if (found.empty()) return std::nullopt;
    // nvcc would refuse these two as well.
    if (contains(log_, "cannot be directly read in a device function") ||
        contains(log_, "cannot be directly written in a device function")) {
      return Advice{"device code uses a variable of the host", "mark it __device__ or __constant__"};
    }
    if (lacks_only_marks()) {
      return Advice{"device code calls a function that is not marked for the device",
                    "mark it __device__ or pass -default-device"};
    }
    const char* otherwise = "";
    if (found.contains(HostCode::unmarked_function)) {
      otherwise = "; if a function is meant for the device, mark it __device__ or pass -default-device";
    } else if (found.contains(HostCode::variable)) {
      otherwise = "; if a variable is meant for the device, mark it __device__ or __constant__";
    }
    return Advice{"it holds host code, which NVRTC does not compile", fmt::format("{}{}", kUseNvcc, otherwise)};
  }

  // Host code has some function that nothing in it calls, such as main. A constexpr one may be meant for both sides.
  bool lacks_only_marks() const {
    std::multiset<std::string_view> words;
    Lexer lexer(action_.program().content);
    while (const auto token = lexer.next()) words.insert(token->text);
    return std::ranges::all_of(errors_, [&](const LogMessage& error) {
      const HostCode kind = host_code_in(error);
      if (kind != HostCode::unmarked_function)
        return kind == HostCode::lambda || (kind == HostCode::none && !hints_at_host_code(error));
      const bool is_declared_here = error.place->file == action_.program().name;
      const auto declarations = std::ranges::count(errors_, name_at(error), name_at);
      return !contains(error.quoted(), "constexpr") &&
             std::cmp_greater(words.count(name_at(error)), is_declared_here ? declarations : 0);
    });
  }

  // A misspelt word makes the compiler take a function's declaration for a variable's, with more errors on that line.
  bool is_sound_variable(const LogMessage& error) const {
    return &error == &errors_.front() && std::ranges::none_of(errors_, [&](const LogMessage& other) {
      return other.place == error.place && host_code_in(other) == HostCode::none;
    });
  }

  // A missing header ends the compile, so its error is the last.
  std::optional<Advice> missing_header() const {
    const LogMessage& error = errors_.back();
    if (!contains(error.statement, "open source file")) return std::nullopt;
    const std::string name(name_in(error));
    // In quotes, a name such as "cuda/kernels.cuh" is as likely to be the user's own.
    const bool may_be_own = contains(name, "/") && !contains(error.quoted(), "<");
    const char* const fellow = may_be_own ? nullptr : fellow_cuda_header(name);
    const bool is_supplied = find_embedded(fmt::format("{}/include/{}", kEmbeddedFolder, name)) != nullptr;
    if (!action_.default_includes && (is_supplied || fellow != nullptr)) {
      return Advice{fmt::format("<{}> belongs to the default includes, which are turned off", name),
                    "leave out --no-default-includes"};
    }
    if (fellow != nullptr && toolkit_header(fellow).empty()) {
      return Advice{fmt::format("<{}> is one of CUDA's headers, which are not installed beside this NVRTC", name),
                    "install them there in the same release (conda's cuda-cudart-dev, cuda-crt and cuda-cccl), or "
                    "name a whole toolkit with --nvrtc"};
    }
    if (!is_cpp_standard_header(name) && !is_system_header(name)) return std::nullopt;
    if (is_in_toolkit(error)) return host_library(error, fmt::format("needs the host's <{}>", name));

    const bool has_device_twin = !toolkit_header("cuda/std/" + name).empty();
    return Advice{fmt::format("<{}> is one of the host's headers, which NVRTC does not have", name),
                  has_device_twin
                      ? fmt::format("include <cuda/std/{}> and write cuda::std:: for std::, or {}", name, kUseNvcc)
                      : fmt::format("if only host code needs it, {}", kUseNvcc)};
  }

  // With its functions compiled for the device, such a header fails on the host's runtime.
  std::optional<Advice> host_part_of_library() const {
    const auto is_for_host = [&](const LogMessage& error) {
      const std::string header = header_of(error);
      return is_in_toolkit(error) && (header.starts_with("cub/device/") || header.starts_with("cub/detail/launcher/") ||
                                      header.starts_with("thrust/system/cuda/") || header == "cub/util_allocator.cuh" ||
                                      (is_undefined_name(error) && name_in(error).starts_with("cuda")));
    };
    const auto error = std::ranges::find_if(errors_, is_for_host);
    if (error == errors_.end() || !is_in_toolkit(errors_.front())) return std::nullopt;
    return host_library(*error, "holds host code");
  }

  // The program asks gpukern's standard headers, or its Thrust and CUB, for what they leave out.
  std::optional<Advice> missing_feature() const {
    const LogMessage& error = errors_.front();
    const std::string_view statement = error.statement;
    if (contains(statement, "library needs C++17") || contains(statement, "underlying_type needs C++17")) {
      return Advice{"gpukern has this part of the standard library only from C++17 on",
                    fmt::format("pass --std c++17, or {}", kUseNvcc)};
    }
    if (contains(statement, "library needs NVRTC 12.9")) {
      return Advice{"gpukern has this part of the standard library only for NVRTC 12.9 and later",
                    fmt::format("name a later release with --nvrtc, or {}", kUseNvcc)};
    }
    const std::vector<std::string_view> quoted = split(statement, "\"");
    std::string lack;
    if (contains(statement, "namespace \"std\" has no member") && quoted.size() > 3 &&
        is_only_in_nvccs_std(quoted[3])) {
      lack = fmt::format("std::{}", quoted[3]);
    } else if (contains(error.quoted(), "std::ranges::") && contains(statement, "followed by \"::\"")) {
      lack = "std::ranges";
    } else if (contains(statement, "no operator \"<=>\" matches") &&
               std::ranges::any_of(error.lines, has_library_operands)) {
      lack = "<=> for its own types";
    } else if (is_of_calendar(statement) && contains(action_.program().content, "chrono")) {
      lack = "the calendar and the clocks of <chrono>";
    } else if (contains(statement, "does not take pointers to members")) {
      lack = "std::invoke_result of a pointer to a member";
    } else if (contains(statement, "device code has no long double")) {
      lack = "the limits of long double";
    }
    if (lack.empty()) return std::nullopt;
    return Advice{fmt::format("the standard library that gpukern gives NVRTC lacks {}", lack), std::string(kUseNvcc)};
  }

  // The log speaks of host code, but only because of another mistake.
  std::optional<Advice> slip() const {
    const auto misread =
        std::ranges::find_if(errors_, [](const auto& error) { return host_code_in(error) != HostCode::none; });
    if (misread == errors_.end()) return std::nullopt;
    // `void k(flaot* o)` reads as a variable whose value is a product.
    const auto undefined = std::find_if(misread, errors_.end(), [&](const LogMessage& error) {
      return error.place == misread->place && is_undefined_name(error);
    });
    if (undefined != errors_.end() && !is_undefined_name(errors_.front())) {
      return Advice{
          fmt::format("`{}` is not declared, so NVRTC misreads the declaration around it", name_in(*undefined)),
          "correct its spelling, or include the header that declares it"};
    }
    if (std::ranges::none_of(errors_, is_syntax_error)) return std::nullopt;
    return Advice{"after a syntax error, NVRTC takes what follows for host code",
                  "look at the first error, and just before it, for a misspelt word or a missing or extra ; or }"};
  }

  Advice host_library(const LogMessage& error, std::string_view problem) const {
    return {fmt::format("the toolkit's header {} {}, so NVRTC cannot compile it", header_of(error), problem),
            fmt::format("{}; or include only that library's headers for device code", kUseNvcc)};
  }

  bool is_defined_by_option(std::string_view name) const {
    return std::ranges::any_of(action_.options, [&](std::string_view option) {
      return consume_prefix(option, "-D") && option.substr(0, option.find_first_of("=(")) == name;
    });
  }

  bool is_in_toolkit(const LogMessage& error) const {
    return Roots::is_in_toolkit(roots_.portable_path(error.place->file));
  }

  // The toolkit's header that has the error, as an #include names it.
  std::string header_of(const LogMessage& error) const {
    const std::string path = roots_.portable_path(error.place->file);
    return path.substr(path.find('/') + 1);
  }

  // Returns the header's path, or an empty one if the default include folders do not have it.
  std::string toolkit_header(const std::string& name) const {
    for (const Root& root : roots_.all()) {
      std::string path = join_path(root.real, name);
      if (root.role == Root::Role::toolkit && is_regular_file(path)) return path;
    }
    return "";
  }

  std::string_view log_;
  const Action& action_;
  const Roots& roots_;
  std::vector<LogMessage> errors_;  // Each has a place.
};

}  // namespace

void explain_failure(Failure& failure, std::string_view log, const Action& action, const Roots& roots) {
  if (!failure.cause.empty()) return;
  if (contains(log, kUndefinedFunction)) {
    failure = failure_of_undefined_function();
  } else if (auto advice = Adviser(log, action, roots).advise()) {
    failure.cause = std::move(advice->cause);
    failure.fix = std::move(advice->fix);
  }
}

}  // namespace gpukern::nvrtc
