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
#include "hostcode/helpers.h"
#include "hostcode/includes.h"
#include "tools/nvrtc/actions.h"
#include "tools/nvrtc/log/log.h"

namespace gpukern::nvrtc {
namespace {

struct Advice {
  std::string cause;
  std::string fix;
};

constexpr std::string_view kDeviceOnly = R"(--device-only, or "device_only": true in a manifest)";
constexpr std::string_view kUseDeviceHeaders =
    "include only that library's headers for device code, such as <cub/block/block_reduce.cuh> for <cub/cub.cuh>";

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
  return is_identifier(name) && contains(names, fmt::format(" {} ", name));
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

enum class HostCode { none, variable, unmarked_function, marked_function, lambda };

HostCode host_code_in(const LogMessage& error) {
  if (!contains(error.statement, "not allowed in JIT mode")) return HostCode::none;
  if (contains(error.statement, "host variable")) return HostCode::variable;
  if (!contains(error.statement, "without execution space annotations")) return HostCode::marked_function;
  // The compiler points at a function's name, and at a lambda's parameters.
  return error.pointed_at().starts_with('(') ? HostCode::lambda : HostCode::unmarked_function;
}

class Adviser {
 public:
  Adviser(std::string_view log, const Action& action, const Roots& roots)
      : log_(log), action_(action), roots_(roots), errors_(messages_of(log)) {
    std::erase_if(errors_, [](const LogMessage& message) { return !message.place || !message.is_error(); });
  }

  std::optional<Advice> advise() const {
    if (is_device_only(action_) && contains(log_, hostcode::kInstantiate)) {
      return Advice{"the kernels that its host code launches could not be worked out",
                    "spell out the template arguments of that launch, with types and constants that the device has"};
    }
    if (contains(log_, ": Unresolved extern function")) {
      return Advice{"it calls a device function that is declared but not defined",
                    "define it, or pass -rdc=true and link the result with the code that does"};
    }
    if (errors_.empty()) return std::nullopt;
    for (const auto rule : {&Adviser::clashing_macro, &Adviser::device_runtime, &Adviser::host_code,
                            &Adviser::missing_header, &Adviser::slip}) {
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
    constexpr const char* fix = "pass -rdc=true, and link the result with libcudadevrt before loading it";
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
      } else if (kind != HostCode::variable || is_sound_variable(error)) {
        if (found.empty() && is_in_toolkit(error)) return host_library(error, "holds host code");
        found.insert(kind);
      }
    }
    if (found == std::set{HostCode::lambda}) {
      return Advice{"NVRTC takes a lambda with `auto` parameters for host code",
                    "name the types of its parameters, or pass -default-device"};
    }
    if (found.empty() || is_device_only(action_)) return std::nullopt;
    Advice advice{"it holds host code, which NVRTC does not compile", fmt::format("drop that with {}", kDeviceOnly)};
    if (found.contains(HostCode::unmarked_function)) {
      advice.fix += "; if a function is meant for the device, mark it __device__ or pass -default-device";
    } else if (found.contains(HostCode::variable)) {
      advice.fix += "; if a variable is meant for the device, mark it __device__ or __constant__";
    }
    return advice;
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
    const bool is_hosts = contains(name, ".") ? hostcode::is_host_header(name) : is_cpp_standard_header(name);
    const bool has_device_twin = !toolkit_header("cuda/std/" + name).empty();
    if (is_hosts && is_in_toolkit(error)) {
      Advice advice = host_library(error, fmt::format("needs the host's <{}>", name));
      // A header of the same name, such as thrust/complex.h, does the same job.
      if (has_device_twin && stem_of(header_of(error)) == name)
        advice.fix = fmt::format("use <cuda/std/{}> in its place", name);
      return advice;
    }

    // --device-only passes over only headers in angle brackets.
    const bool can_drop = !is_device_only(action_) && contains(error.quoted(), "<");
    const std::string drop = fmt::format("if only host code needs it, drop that with {}", kDeviceOnly);
    if (!is_hosts) {
      if (!can_drop || !contains(action_.program().content, "<<<")) return std::nullopt;
      return Advice{fmt::format("<{}> is in none of the include folders", name), "name its folder with -I; " + drop};
    }
    const std::string for_device =
        !has_device_twin ? "in device code, use only the headers that docs/standard-headers.md lists"
                         : fmt::format("for device code, include <cuda/std/{}> and write cuda::std:: for std::", name);
    return Advice{fmt::format("<{}> is one of the host's headers, which NVRTC does not have", name),
                  can_drop ? for_device + "; " + drop : for_device};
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
    return {
        fmt::format("the toolkit's header {} {}, so NVRTC cannot compile it", header_of(error), problem),
        fmt::format("{}{}", kUseDeviceHeaders,
                    is_device_only(action_) ? ""
                                            : "; --device-only drops host code, and with it the includes of Thrust's "
                                              "containers and algorithms and of <cub/device/...>")};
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
  if (auto advice = Adviser(log, action, roots).advise()) {
    failure.cause = std::move(advice->cause);
    failure.fix = std::move(advice->fix);
  }
}

}  // namespace gpukern::nvrtc
