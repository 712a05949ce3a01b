#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace gpukern::nvrtc {

// An option of NVRTC or nvcc.
struct OptionSpec {
  enum class Takes {
    nothing,
    value,    // After `=` or as the next word; joined too, if the short name is one letter.
    options,  // A value that lists another tool's options, with commas or spaces between them.
    boolean,  // A value that is true or false.
  };

  enum class Use {
    setting,        // Passed on; the last one given wins.
    debug_setting,  // The same, and the output then holds real paths.
    list,           // Passed on; each one counts, in the order given.
    own_files,      // Passed on, but NVRTC then keeps files of its own.
    define,
    undefine,
    include_folder,
    forced_include,
    arch,
    warnings_as_errors,
    host_options,  // nvcc preprocesses with the host compiler, so these count for device code too.
    untouched,     // --nvrtc-option
    ignored,       // NVRTC is not given it. OptionSet supplies the macros that a few of these define under nvcc.
    refused,
  };

  std::string_view name;        // NVRTC's spelling, without the dashes.
  std::string_view short_name;  // Either name is accepted with one dash or two.
  Takes takes;
  Use use;
  std::string_view note = {};  // The option that this one stands for; for a refused one, the fix.
};

// In the order in which NVRTC is given them.
std::span<const OptionSpec> option_table();

struct OptionMatch {
  const OptionSpec* spec;
  std::optional<std::string_view> value;  // If it is part of the same word.

  bool needs_next_word() const { return spec->takes != OptionSpec::Takes::nothing && !value; }
};

std::optional<OptionMatch> match_option(std::string_view word);

// The options in a value such as "-v,-O2" or "--opt-level 2", each as one word.
std::vector<std::string> split_options(std::string_view value);

// NVRTC's options for nvcc's -Werror. Throws an input error for a kind of warning that NVRTC cannot give.
std::vector<std::string> options_for_werror(std::string_view kinds);

// Whether `option`, one of those that `tool` passes on, is known to name no file. A null `tool` is NVRTC itself. Throws
// an input error for one that names files, the target or an output where gpukern cannot see it.
bool is_cacheable_inner_option(const OptionSpec* tool, std::string_view option);

// Every spelling, for suggestions.
std::vector<std::string> option_spellings();

// Returns the input error for a word that is none of these options, and none of the caller's `own` either.
Error unknown_compiler_option(const std::string& word, std::vector<std::string> own = {});

}  // namespace gpukern::nvrtc
