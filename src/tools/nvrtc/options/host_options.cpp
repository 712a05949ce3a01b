#include "tools/nvrtc/options/host_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/lexer.h"
#include "base/strings.h"

namespace gpukern::nvrtc {
namespace {

// The lists here are for is_listed(). These concern only the host's code, its warnings or the linker.
constexpr std::string_view kHarmless =
    "-O0 -W* -w -pedantic* -g* -pg -pipe -m64 -rdynamic -shared* -static* -l* -L* --coverage -fexceptions -frtti "
    "-fno-stack-protector -fno-sanitize*";

// These are just as harmless after -f or -fno-.
constexpr std::string_view kHarmlessFeatures =
    "PIC pic PIE pie plt common visibility* semantic-interposition strict-aliasing strict-overflow wrapv permissive "
    "omit-frame-pointer function-sections data-sections unwind-tables asynchronous-unwind-tables "
    "stack-clash-protection inline* unroll-loops tree-vectorize openmp-simd fp-contract=* lto* fat-lto-objects "
    "use-ld=* profile-arcs test-coverage debug-prefix-map=* random-seed=* diagnostics-* color-diagnostics "
    "message-length=* max-errors=* template-backtrace-limit=*";

// These would change the sizes of the host's types, which would then not match the device's.
constexpr std::string_view kOtherLayouts = "-m16 -m32 -mx32 -mabi=* -mlong-double-* -mms-bitfields -malign-double";

struct Definition {
  std::string_view options;
  std::string_view macros;
};

constexpr auto kDefinitions = std::to_array<Definition>({
    {"-O -O1 -O2 -O3 -O4 -O5 -O6 -O7 -O8 -O9 -Og -Os -Oz -Ofast", "__OPTIMIZE__=1"},
    {"-Os -Oz", "__OPTIMIZE_SIZE__=1"},
    {"-ffast-math -Ofast", "__FAST_MATH__=1 __ASSOCIATIVE_MATH__=1 __RECIPROCAL_MATH__=1"},
    {"-ffast-math -Ofast -ffinite-math-only", "__FINITE_MATH_ONLY__=1"},
    {"-ffast-math -Ofast -fno-signed-zeros", "__NO_SIGNED_ZEROS__=1"},
    {"-ffast-math -Ofast -fno-trapping-math", "__NO_TRAPPING_MATH__=1"},
    {"-ffast-math -Ofast -fno-math-errno", "__NO_MATH_ERRNO__=1"},
    {"-fopenmp", "_OPENMP=201511"},
    {"-fopenmp -pthread", "_REENTRANT=1"},
});

// Macros that depend on the host machine, or that NVRTC does not let a command line remove.
struct Marker {
  std::string_view name;
  std::string_view options;
  std::string_view shown;
  std::string_view macros;
};

constexpr auto kMarkers = std::to_array<Marker>({
    {"__GPUKERN_HOST_CPU", "-m*", "-march and other -m options",
     "__SSE* __SSSE3__ __AVX* __AMX_* __APX_* __FMA* __FP_FAST_FMA* __F16C__ __BMI* __ABM__ __ADX__ __AES__ __VAES__ "
     "__SHA* __CRC32__ __GFNI__ __PCLMUL__ __VPCLMULQDQ__ __LZCNT__ __POPCNT__ __MOVBE__ __MOVDIR* __RDRND__ "
     "__RDSEED__ __RDPID__ __RTM__ __XSAVE* __XOP__ __TBM__ __LWP__ __CLFLUSHOPT__ __CLWB__ __CLZERO__ __CLDEMOTE__ "
     "__PRFCHW__ __PREFETCHWT1__ __FSGSBASE__ __LAHF_SAHF__ __MWAITX__ __WAITPKG__ __ENQCMD__ __PCONFIG__ __PKU__ "
     "__PTWRITE__ __SERIALIZE__ __SGX__ __TSXLDTRK__ __UINTR__ __WBNOINVD__ __BIGGEST_ALIGNMENT__ __FLT_EVAL_METHOD* "
     "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16 __tune_* __znver* __bdver* __corei7* __core_avx2* __haswell* __skylake* "
     "__icelake* __alderlake* __sapphirerapids* __code_model_* __ARM_* __VSX__ __ALTIVEC__"},
    {"__GPUKERN_HOST_NO_EXCEPTIONS", "-fno-exceptions", "-fno-exceptions and -noeh", "__EXCEPTIONS __cpp_exceptions"},
    {"__GPUKERN_HOST_NO_RTTI", "-fno-rtti", "-fno-rtti", "__cpp_rtti"},
    {"__GPUKERN_HOST_CHECKS", "-fsanitize* -fstack-protector* -fcf-protection*",
     "-fsanitize, -fstack-protector and -fcf-protection", "__SANITIZE_* __SSP_* __CET__"},
});

// The first identifier of `text` that is in `list`; empty if none is.
std::string_view first_listed(std::string_view text, std::string_view list) {
  Lexer lexer(text);
  while (const auto token = lexer.next()) {
    if (token->text.starts_with("__") && is_listed(token->text, list)) return token->text;
  }
  return {};
}

// Errs towards yes. With no include folders, `#include <name>` finds only the toolkit's headers and ours.
bool may_hide_names(std::string_view text) {
  if (contains(text, "##") || contains(text, "%:") || contains(text, "\\\n")) return true;
  Lexer lexer(text);
  while (const auto token = lexer.next()) {
    if (token->kind != TokenKind::identifier || !contains(token->text, "include")) continue;
    const std::string_view rest = trim(text.substr(token->text.data() - text.data() + token->text.size()));
    const std::string_view header = rest.substr(0, rest.find('\n'));
    if (!header.starts_with('<') || header.starts_with("</") || contains(header, "..")) return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> macros_of_host_option(std::string_view option) {
  std::string_view feature = option;
  const bool is_feature = consume_prefix(feature, "-fno-") || consume_prefix(feature, "-f");
  if (is_listed(option, kHarmless) || (is_feature && is_listed(feature, kHarmlessFeatures))) return {};

  std::vector<std::string> macros;
  for (const Definition& definition : kDefinitions) {
    if (!is_listed(option, definition.options)) continue;
    for (const std::string_view macro : split(definition.macros, " ")) macros.emplace_back(macro);
  }
  for (const Marker& marker : kMarkers) {
    if (is_listed(option, marker.options)) macros.push_back(fmt::format("{}=1", marker.name));
  }
  if (!macros.empty() && !is_listed(option, kOtherLayouts)) return macros;
  throw Error(ErrorKind::input,
              fmt::format("the host compiler's option {} may change what nvcc makes of device code, and NVRTC has no "
                          "host compiler",
                          option),
              option.starts_with("-iquote") ? "name the folder with -I"
                                            : "leave it out, and give any macro that the kernel needs with -D");
}

bool may_depend_on_macro(const Action& action, const std::string& name) {
  if (!action.include_folders.empty() || !action.forced_includes.empty()) return true;
  const auto* const marker = std::ranges::find(kMarkers, name, &Marker::name);
  const auto may_name_it = [&](std::string_view text) {
    consume_prefix(text, "-D");
    return may_hide_names(text) ||
           (marker != kMarkers.end() ? !first_listed(text, marker->macros).empty() : contains(text, name));
  };
  return std::ranges::any_of(action.inputs, may_name_it, &InputFile::content) ||
         std::ranges::any_of(action.options, may_name_it) || std::ranges::any_of(action.name_expressions, may_name_it);
}

void refuse_host_macros(const std::vector<std::string>& options, std::string_view text, std::string_view place) {
  for (const Marker& marker : kMarkers) {
    if (std::ranges::count(options, fmt::format("-D{}=1", marker.name)) == 0) continue;
    const std::string_view macro = first_listed(text, marker.macros);
    if (macro.empty()) continue;
    throw Error(
        ErrorKind::input,
        fmt::format("{} names {}, which under nvcc depends on the host compiler's {}; NVRTC has no host compiler",
                    place, macro, marker.shown),
        "leave that option out, and give any macro that the kernel needs with -D");
  }
}

}  // namespace gpukern::nvrtc
