// The table of every option of NVRTC and nvcc that gpukern knows, and the functions that match words against it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace gpukern {

// An option of NVRTC or nvcc.
struct OptionSpec {
  enum class Takes {
    nothing,
    value,    // The value follows `=`, or is the next word. It may also be joined to a short name of one letter.
    options,  // The value lists another tool's options, with commas or spaces between them.
    boolean,  // The value is true or false.
  };

  // This is what NVRTC makes of the option. tools/nvcc/options.cpp says where nvcc differs.
  enum class Use {
    setting,        // It is passed on, and the last one given wins.
    debug_setting,  // It is a setting that makes the output hold real paths.
    list,           // It is passed on, and each one counts, in the order given.
    own_files,      // It is passed on, but NVRTC then keeps files of its own.
    define,
    undefine,
    include_folder,
    forced_include,
    arch,
    warnings_as_errors,
    host_options,  // nvcc preprocesses with the host compiler, so these count for device code too.
    untouched,     // It is --nvrtc-option, whose value goes to NVRTC as it is.
    ignored,       // NVRTC is not given it. OptionSet supplies the macros that a few of these define under nvcc.
    nvcc_only,
    refused,
  };

  std::string_view name;        // This is NVRTC's spelling, without the dashes.
  std::string_view short_name;  // Either name is accepted with one dash or two.
  Takes takes;
  Use use;
  std::string_view note = {};  // This is the option that it stands for, or the fix if it is refused.
};

// Returns every option, in the order in which NVRTC is given them.
std::span<const OptionSpec> option_table();

struct OptionMatch {
  const OptionSpec* spec;
  std::optional<std::string_view> value;  // This is set if the value is part of the same word.

  bool needs_next_word() const { return spec->takes != OptionSpec::Takes::nothing && !value; }
};

// Returns the option that `word` spells, or nothing if it spells none. The value points into `word`.
std::optional<OptionMatch> match_option(std::string_view word);

// Returns the options in a value such as "-v,-O2" or "--opt-level 2", each as one word.
std::vector<std::string> split_options(std::string_view value);

// Returns NVRTC's options for nvcc's -Werror. Throws an input error for a kind of warning that NVRTC cannot give.
std::vector<std::string> options_for_werror(std::string_view kinds);

// Returns whether `option` is known to name no file. `tool` is the option that hands it to an inner tool, such as
// -Xptxas, or null if it is for NVRTC itself. Throws an input error for an option that names files, the target or an
// output where gpukern cannot see it.
bool is_cacheable_inner_option(const OptionSpec* tool, std::string_view option);

// Returns whether an option of the assembler or of the front end is one of the usual few. Others may read and write
// files, which no worker would see, so a program's own call that has one is not cached.
bool is_plain_inner_option(std::string_view option);

// Returns the spellings to suggest in place of a misspelt option.
std::vector<std::string> option_spellings();

// Returns the input error for a word that is none of these options, and none of the caller's `own` either.
Error unknown_compiler_option(const std::string& word, std::vector<std::string> own = {});

}  // namespace gpukern
