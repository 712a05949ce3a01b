#include "tools/nvcc/safe_options.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/action.h"
#include "base/error.h"
#include "base/strings.h"
#include "tools/cuda/options/option_words.h"

namespace gpukern::nvcc {
namespace {

using Use = OptionSpec::Use;

// nvcc has no such options, as it always does what they ask of NVRTC, or has no need to.
constexpr std::string_view kOnlyForNvrtc =
    "device-int128 device-float128 minimal no-source-include builtin-move-forward builtin-initializer-list "
    "modify-stack-limit";

// NVRTC ignores these. The others that it ignores concern the host's linker, or the way in which nvcc works.
constexpr std::string_view kAlsoForDevice =
    "optimize debug machine default-stream no-exceptions allow-unsupported-compiler Wno-deprecated-gpu-targets "
    "Wdefault-stream-launch Wext-lambda-captures-this no-align-double static-global-template-stub "
    "device-entity-has-hidden-visibility expt-relaxed-constexpr extended-lambda expt-extended-lambda no-host-device-*";

// The host compiler's preprocessor has no use for these.
constexpr std::string_view kNotForPreprocessor =
    "-Wl,* -Wa,* -l* -L* -rdynamic -shared* -static* -pie -no-pie -pipe -pg --coverage -fuse-ld=* -fprofile-arcs "
    "-ftest-coverage -fdiagnostics-* -fno-diagnostics-* -fcolor-diagnostics -fmessage-length=* -g -g0 -g1 -g2 -g3 "
    "-ggdb* -gdwarf* -gsplit-dwarf -gline-* -gz* -grecord-* -gno-* --param=*";

// These start like harmless options, but load code, reach files unseen or change what the preprocessor writes.
constexpr std::string_view kUnsafeForHost =
    "-mllvm* -mmlir* -module* -main-file* -fplugin* -fmodule* -fcxx-modules -fimplicit-module* -fpch* -fdump* "
    "-fcompare-debug* -fdirectives-only -fpreprocessed -frewrite* -fopenmp-* -foffload* -ftime-trace* -fsave-*";

constexpr std::string_view kSafeForHost =
    "-O* -W* -w -m* -std=* -stdlib=* -ansi -pedantic* -pthread -nostdinc* -fopenmp-simd";

// Any other -f option with a value may name a file.
constexpr std::string_view kFeaturesWithValues =
    "visibility* sanitize sanitize-recover sanitize-trap abi-version fp-contract fp-model excess-precision max-errors "
    "error-limit template-* "
    "constexpr-* concepts-* openmp cf-protection lto* pack-struct aligned-new random-seed align-* tls-model "
    "strict-* trivial-auto-var-init zero-call-used-regs inline-limit vect-cost-model debug-prefix-map file-prefix-map "
    "macro-prefix-map exec-charset wide-exec-charset input-charset";

// No shell finds a meaning in such a text, and it can name no file outside nvcc's own folder.
bool is_plain(std::string_view text) {
  return std::ranges::all_of(text, [](char character) {
    return is_identifier_character(character) ? character != '$' : contains("=.,+-:", {&character, 1});
  });
}

Error untracked(std::string_view option, std::string fix, std::string_view whose = "") {
  return {
      ErrorKind::input,
      fmt::format(
          "{}{} is not supported with --device-only, as it may run a program or read a file that gpukern cannot see",
          whose, abbreviated(std::string(option))),
      std::move(fix)};
}

void check_macro(std::string_view word) {
  const auto macro = match_host_option(word);
  if (!macro || !macro->value || !is_macro(*macro->spec))
    throw untracked(fmt::format("-Wp,{}", word), "keep only -DNAME and -UNAME in -Wp, and give the rest without it");
  macro_name_in(*macro->spec, *macro->value);
}

bool is_safe_feature(std::string_view word) {
  if (!consume_prefix(word, "-fno-") && !consume_prefix(word, "-f")) return false;
  return !contains(word, "=") || is_listed(split(word, "=").front(), kFeaturesWithValues);
}

}  // namespace

std::optional<std::string> word_for_nvcc(const OptionSpec& spec, std::string_view value) {
  if (spec.use == Use::refused || spec.use == Use::arch) throw not_supported(spec);
  if (spec.name == "device-as-default-execution-space") {
    throw Error(ErrorKind::input,
                "-default-device is an option of NVRTC, and with --device-only nvcc compiles the file",
                "mark the functions __device__, or pass --expt-relaxed-constexpr for constexpr ones");
  }
  if (spec.name == "x" && value != "cu")
    throw Error(ErrorKind::input, fmt::format("-x cannot be '{}'", value), "write -x cu, as only CUDA has device code");
  const bool names_files =
      spec.use == Use::own_files || is_among(spec.name, {"libdevice-directory", "target-directory"});
  const bool is_unneeded =
      spec.use == Use::ignored ? !is_listed(spec.name, kAlsoForDevice) : is_listed(spec.name, kOnlyForNvrtc);
  if (is_unneeded && !names_files) return std::nullopt;

  // -dc and -dw would also ask for an object file.
  if (spec.note.starts_with("--relocatable-device-code")) return std::string(spec.note);
  std::string word = fmt::format("{}{}", spec.name == "Xcudafe" ? "-" : "--", spec.name);
  if (spec.takes != OptionSpec::Takes::nothing) word.append("=").append(value);
  const bool is_taken_apart =
      is_macro(spec) || is_path(spec) || spec.use == Use::untouched || spec.use == Use::host_options;
  const auto is_tracked = [&](const std::string& inner) { return is_cacheable_inner_option(&spec, inner); };
  if (names_files || is_taken_apart || !is_plain(value) ||
      (spec.takes == OptionSpec::Takes::options && !std::ranges::all_of(split_options(value), is_tracked))) {
    throw untracked(word, "leave it out");
  }
  return word;
}

bool is_for_preprocessor(std::string_view word) {
  if (is_listed(word, kNotForPreprocessor)) return false;
  if (std::string_view list = word; consume_prefix(list, "-Wp,")) {
    std::ranges::for_each(split(list, ","), check_macro);
  } else if (word.starts_with("-D") || word.starts_with("-U")) {
    check_macro(word);
  } else if ((is_listed(word, kUnsafeForHost) && word != "-fopenmp-simd") ||
             (!is_listed(word, kSafeForHost) && !is_safe_feature(word)) || contains(word, "@")) {
    throw untracked(word, "leave it out, or put it in a script that runs the host compiler, and name that with -ccbin",
                    "the host compiler's option ");
  }
  return true;
}

}  // namespace gpukern::nvcc
